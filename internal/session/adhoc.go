package session

import (
	"cmp"
	"context"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/project/config"
	"muster/internal/project/inventory"
	"muster/internal/project/kvargs"
	"muster/internal/project/playbook"
	"muster/internal/record/report"
)

// Module is an ad-hoc run: one module on the hosts of a pattern.
type Module struct {
	Pattern string
	// Name and Args default to the settings. Args are key=value or JSON.
	Name, Args string
	// Options, if set, stand in for Args.
	Options *value.Dict
	// PlaybookDir stands in for a playbook's folder.
	PlaybookDir string
	// Timeout, Async and Poll are the task's keywords, in seconds.
	Timeout, Async int
	Poll           *int
	// OneLine shows each result on one line, and Tree is a folder that also gets each host's result.
	OneLine bool
	Tree    string
}

// RunModule runs a module, and shows and records the run.
func (s *Session) RunModule(ctx context.Context, m Module) error {
	info := runInfo{style: report.Minimal}
	if m.Tree != "" {
		info.tree = s.Config.Process.Path(m.Tree)
	}
	if m.OneLine {
		info.style = report.Oneline
	}
	return s.record(ctx, info, func() error {
		fields, err := m.play(s.Config)
		if err != nil {
			return err
		}
		if _, err := s.connectionPasswords(ctx); err != nil {
			return err
		}
		p, _, err := s.loadForModule(ctx, m)
		if err != nil {
			return err
		}
		runner, err := p.Connect(ctx, s.Unpinned())
		if err != nil {
			return err
		}
		defer runner.Close()
		run := runner.NewRun(ctx)
		return run.each(ctx, 1, func(int) (*playbook.Playbook, error) {
			play, err := run.Loader.LoadPlay(fields, p.PlaybookDir)
			return &playbook.Playbook{Path: "__adhoc_playbook__", Plays: []*playbook.Play{play}}, err
		})
	})
}

// ModuleHosts returns the hosts that RunModule would work on.
func (s *Session) ModuleHosts(ctx context.Context, m Module) ([]string, error) {
	_, hosts, err := s.loadForModule(ctx, m)
	return hosts, err
}

func (s *Session) loadForModule(ctx context.Context, m Module) (*Project, []string, error) {
	p, err := s.Load(ctx, m.PlaybookDir)
	if err != nil {
		return nil, nil, err
	}
	hosts, err := p.requireHosts(m.Pattern)
	if err != nil && s.options.Limit == "" {
		s.Bus.Warn(diag.Warning{Msg: "No hosts matched, nothing to do"})
		return p, nil, nil
	}
	return p, inventory.Names(hosts), err
}

// play is the play that the module stands for.
func (m Module) play(c *config.Config) (*value.Dict, error) {
	name, text := cmp.Or(m.Name, c.ModuleName), cmp.Or(m.Args, c.ModuleArgs)
	if playbook.IsCommandLine(name) && text == "" {
		hint := ""
		if strings.HasSuffix(m.Pattern, ".yml") {
			hint = " (did you mean to run ansible-playbook?)"
		}
		return nil, BadOptions("No argument passed to %s module%s", name, hint)
	}
	if fqcn.Short(name) == "import_playbook" {
		return nil, BadOptions("'%s' is not a valid action for ad-hoc commands", name)
	}
	args, err := m.arguments(name, text)
	if err != nil {
		return nil, Unparsable(err)
	}
	task := value.NewDict().Set("action", value.String(name)).Set("args", args)
	if m.Timeout > 0 {
		task.Set("timeout", value.Int(m.Timeout))
	}
	if m.Async > 0 {
		task.Set("async", value.Int(m.Async))
	}
	if m.Async > 0 && m.Poll != nil {
		task.Set("poll", value.Int(*m.Poll))
	}
	return value.NewDict().Set("name", value.String("Ansible Ad-Hoc")).Set("hosts", value.String(m.Pattern)).
		Set("gather_facts", value.Bool(false)).Set("tasks", value.NewList(task)), nil
}

func (m Module) arguments(module, text string) (value.Value, error) {
	if m.Options != nil {
		return m.Options, nil
	}
	// The text may hold a password, so it is never quoted or stored as a source.
	written := value.Written(text, diag.Pos{})
	if parsed, err := value.ParseJSON(text); err == nil && parsed.TypeName() == "dict" {
		return value.MapStrings(parsed, func(s value.Str) value.Str { return written.Part(s.S) }), nil
	}
	if playbook.IsCommandLine(module) {
		return kvargs.ParseCommand(written)
	}
	return kvargs.Parse(written)
}
