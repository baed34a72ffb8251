package accounts

import (
	"context"
	"errors"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
)

type getentArgs struct {
	Database string             `arg:"database,required"`
	Key      module.Opt[string] `arg:"key"`
	Service  module.Opt[string] `arg:"service"`
	Split    module.Opt[string] `arg:"split"`
	FailKey  bool               `arg:"fail_key" default:"true"`
}

func (a getentArgs) Fact() string { return "getent_" + a.Database }

// Getent reads a name service database into the fact getent_DATABASE.
func Getent() *module.Module {
	return module.Define("ansible.builtin.getent", planGetent).LooksAhead().OnlyReads().ReturnsFacts().Stoppable()
}

func planGetent(ctx context.Context, h *module.Host, a getentArgs) (module.Plan, error) {
	if a.Split.Set && a.Split.Value == "" && h.Compat.StricterOptions {
		return module.Plan{}, module.Failf("Invalid split value. The value must be a non-empty string")
	}
	if a.Split.Value == "" && slices.Contains([]string{"passwd", "shadow", "group", "gshadow"}, a.Database) {
		a.Split.Value = ":"
	}
	out, err := a.query(ctx, h)
	if err != nil {
		return module.Plan{}, err
	}
	records := parseRecords(out.Stdout, a.Split.Value)
	result := module.Result{Facts: value.NewDict().Set(a.Fact(), records)}
	switch out.RC {
	case 0:
	case 1:
		err = errors.New("Missing arguments, or database unknown.")
	case 2:
		records.Set(a.Key.Value, value.None)
		if result.Msg = "One or more supplied key could not be found in the database."; a.FailKey {
			err = errors.New(result.Msg)
		}
	case 3:
		err = errors.New("Enumeration not supported on this database.")
	default:
		err = errors.New("Unexpected failure!")
	}
	return module.Plan{Result: result}, err
}

// query starts getent only when the local file cannot answer.
func (a getentArgs) query(ctx context.Context, h *module.Host) (module.Outcome, error) {
	if (a.Database == "passwd" || a.Database == "group") && a.Key.Set && !a.Service.Set {
		if e := h.Names().Open(a.Database).FromFile(a.Key.Value); e != nil {
			return module.Outcome{Stdout: strings.Join(e, ":")}, nil
		}
	}
	getent, err := h.LookPath("getent")
	if err != nil {
		return module.Outcome{}, err
	}
	c := commandLine{getent}
	c.add(a.Service.Set, "-s", a.Service.Value)
	c.add(true, a.Database)
	c.add(a.Key.Set, a.Key.Value)
	if !a.staysInFiles(h) {
		return h.QueryInTurn(ctx, module.Command{Argv: c})
	}
	return h.Query(ctx, c...)
}

// staysInFiles reports whether getent is sure to ask no server or daemon.
func (a getentArgs) staysInFiles(h *module.Host) bool {
	if !h.Ahead() || strings.HasPrefix(a.Key.Value, "-") || !slices.Contains([]string{"passwd", "group", "shadow", "gshadow"}, a.Database) {
		return false
	}
	if a.Service.Set {
		return a.Service.Value == "files"
	}
	database := h.Names().Open(a.Database)
	return database.IsOnlyFile() || a.Key.Value != "" && database.FromFile(a.Key.Value) != nil
}

// parseRecords maps each line's first field to its others, or to a list of those when the name is repeated.
func parseRecords(text, separator string) *value.Dict {
	records, repeated := value.NewDict(), map[string]bool{}
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) == 0 {
			continue
		}
		if separator != "" {
			fields = strings.Split(strings.TrimSuffix(line, "\n"), separator)
		}
		name, rest := fields[0], value.Strings(fields[1:])
		switch earlier := records.List(name); {
		case earlier == nil:
			records.Set(name, rest)
		case repeated[name]:
			earlier.Append(rest)
		default:
			repeated[name] = true
			records.Set(name, value.NewList(earlier, rest))
		}
	}
	return records
}
