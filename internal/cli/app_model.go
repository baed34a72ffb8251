package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	apps "muster/internal/app"
	"muster/internal/app/fleet"
	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/base/vault"
	"muster/internal/project/datafile"
	"muster/internal/run/event"
	"muster/internal/session"
)

// modelFlags are those of every command that works on a model's hosts.
type modelFlags struct {
	sessionFlags
	json bool
}

func (f *modelFlags) register(command *cobra.Command) {
	f.registerInventory(command)
	registerConnection(command, &f.Connection)
	registerPasswords(command, &f.Passwords)
	f.set.BoolVar(&f.json, "json", false, "print the units as JSON, and all else on standard error")
}

// changeFlags are those of the commands that change an application.
type changeFlags struct {
	modelFlags
	request                 apps.Request
	config                  []string
	configFile, constraints string
}

func (f *changeFlags) register(command *cobra.Command) {
	f.modelFlags.register(command)
	registerOutput(command, &f.Output)
	f.set.BoolVarP(&f.Check, "check", "C", false, "show the plan, and change nothing")
	f.set.BoolVarP(&f.Diff, "diff", "D", false, "show how the steps change files")
	f.set.StringVar(&f.request.Catalog, "catalog", "", "the catalog: a registry's `repository`, or a folder's path (default: the units' own, else the setting catalog)")
}

func (f *changeFlags) registerOrigin() {
	f.set.StringVar(&f.request.Channel, "channel", "", "the `channel` to follow, as track/risk/branch (default: the units' own, else latest/stable)")
	f.set.IntVar(&f.request.Revision, "revision", 0, "take the revision with this `number`, whatever the channel holds")
}

func (f *changeFlags) registerConfig() {
	f.set.StringArrayVar(&f.config, "config", nil, "set an `option=value`; may be repeated")
	f.registerConfigFile()
}

func (f *changeFlags) registerConfigFile() {
	f.set.StringVar(&f.configFile, "config-file", "", "YAML `file` of options and their values, which may be in a vault")
}

func (f *changeFlags) registerRolling() {
	f.set.StringArrayVar(&f.request.Reset, "reset", nil, "return this `option` to its default; may be repeated")
	f.registerSerial()
}

func (f *changeFlags) registerSerial() {
	f.set.IntVar(&f.request.Serial, "serial", 1, "change this `number` of units at once")
}

func (f *changeFlags) registerConstraints() {
	f.set.StringVar(&f.constraints, "constraints", "", "what new units' hosts need, as `pairs` such as 'arch=arm64 cores=2 mem=4G'")
}

func (f *changeFlags) registerForce() {
	f.set.BoolVar(&f.request.Force, "force", false, "forget the units that go, without running their remove step")
}

// completeRequest adds what needs the project, or depends on whether a flag was given.
func (f *changeFlags) completeRequest(p *session.Project) (*apps.Request, error) {
	for _, name := range []string{"revision", "units", "serial"} {
		if n, _ := f.set.GetInt(name); f.set.Changed(name) && n < 1 {
			return nil, session.BadOptions("--%s must be 1 or more", name)
		}
	}
	r := &f.request
	if f.set.Changed("constraints") {
		r.Constraints = &f.constraints
	}
	var err error
	r.Config, err = readValues(p.Keyring, f.configFile, f.config, "config value number %d is not of the form OPTION=VALUE")
	return r, err
}

// readValues lays NAME=VALUE pairs over a file's values. A bad pair may be a secret, so its error takes only its number.
func readValues(keyring *vault.Keyring, path string, pairs []string, badPair string) (map[string]string, error) {
	values := map[string]string{}
	if err := readConfigFile(keyring, path, values); err != nil {
		return nil, err
	}
	for i, pair := range pairs {
		name, text, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, session.BadOptions(badPair, i+1)
		}
		values[name] = text
	}
	return values, nil
}

func readConfigFile(keyring *vault.Keyring, path string, into map[string]string) error {
	if path == "" {
		return nil
	}
	// The file may hold secrets in the clear, so it stays out of the history.
	reader := &datafile.Loader{Keyring: keyring, DuplicateKeys: "error"}
	options, err := reader.LoadVars(path)
	if err != nil {
		return session.Unparsable(err)
	}
	for name, v := range options.Fields() {
		switch given := v.(type) {
		case value.Vaulted:
			v, err = keyring.DecryptValue(given)
		case value.Str, value.Int, value.Float, value.Bool:
		default:
			err = diag.Errorf(options.KeyPos(name), "the value of %s must be text, a number or a boolean, not a %s", name, v.TypeName())
		}
		if err != nil {
			return err
		}
		into[name] = value.Text(v)
	}
	return nil
}

// hideConfig blanks config values in the recorded command line, since it is not yet known which are secret.
func hideConfig(args, pairs []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		for _, pair := range pairs {
			if arg == pair || strings.HasSuffix(arg, "="+pair) {
				args[i] = strings.TrimSuffix(arg, pair[strings.IndexByte(pair, '=')+1:]) + event.Mask
			}
		}
	}
	return args
}

func (a *app) changeApplication(ctx context.Context, f *changeFlags) error {
	f.Output.OnStderr, a.args = f.json, hideConfig(a.args, f.config)
	return a.withSession(ctx, &f.sessionFlags, func(s *session.Session) error {
		defer outlastReader()()
		plan, err := fleet.Change(ctx, s, f.completeRequest)
		if err != nil || !f.json {
			return err
		}
		return a.printJSON(plan.Report())
	})
}

// readModel serves a command that reads a model's hosts, and is not a run.
func (a *app) readModel(ctx context.Context, f *modelFlags, use func(*apps.Manager) error) error {
	return a.withSession(ctx, &f.sessionFlags, func(s *session.Session) error { return fleet.Read(ctx, s, use) })
}
