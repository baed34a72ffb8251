package session

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/base/vault"
	"muster/internal/project/content"
	"muster/internal/project/datafile"
	"muster/internal/project/inventory"
	"muster/internal/project/plugins"
	"muster/internal/project/vars"
	"muster/internal/run/event"
	"muster/internal/template/jinja"
)

// Project is the user's files, loaded.
type Project struct {
	*Session
	PlaybookDir string
	Keyring     *vault.Keyring
	Files       *datafile.Loader
	Content     *content.Finder
	Plugins     *plugins.Registry
	ExtraVars   *value.Dict
	Inventory   *inventory.Inventory

	facts vars.FactCache
}

// Load asks for vault passwords, and reads the extra variables and the inventory.
// With no playbookDir, the setting playbook_dir or the working directory stands in.
func (s *Session) Load(ctx context.Context, playbookDir string) (p *Project, err error) {
	p = &Project{Session: s}
	if p.PlaybookDir, err = s.Config.Process.Abs(cmp.Or(playbookDir, s.Config.PlaybookDir)); err != nil {
		return nil, err
	}
	if p.Keyring, err = s.keyring(ctx); err != nil {
		return nil, err
	}
	if err := s.journaling.read(p); err != nil {
		return nil, err
	}
	// The passwords are known by now, and what follows are inline values.
	p.Keyring.OnSecret = func(text string) { s.Bus.AddSecrets(value.String(text)) }
	p.Files = &datafile.Loader{
		Keyring: p.Keyring, Warn: s.Bus.Warn, Profile: *s.Profile,
		DuplicateKeys: s.Config.DuplicateDictKey, Extensions: s.Config.YAMLExtensions,
		OnRead:   func(src *diag.Source) { s.Bus.Emit(event.SourceRead{Source: src}) },
		OnSecret: s.Bus.AddSecrets, Inputs: s.inputs,
	}
	s.files = p.Files
	p.Content = content.New(s.Config, s.Core, p.PlaybookDir)
	p.Content.Warn, p.Content.Carried = s.Bus.Warn, s.carried
	if err := p.readRejectList(); err != nil {
		return nil, err
	}
	if err := p.openPython(ctx); err != nil {
		return nil, err
	}
	p.Plugins = plugins.New(plugins.Options{Loader: p.Files, Config: s.Config, Content: p.Content, Stderr: s.Console.Stderr, External: s.python})
	if p.ExtraVars, err = p.readExtraVars(); err != nil {
		return nil, err
	}
	s.python.SetCommandLine(p.commandLine())
	return p, p.loadInventory(ctx)
}

// LoadAround is Load for the project that some playbooks are in. It reads none of them yet.
func (s *Session) LoadAround(ctx context.Context, playbooks []string) (*Project, error) {
	var dirs []string
	for _, name := range playbooks {
		info, err := os.Stat(s.Config.Process.Path(name))
		if _, _, inCollection := fqcn.Split(name); err != nil && inCollection {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("the playbook: %s could not be found", name)
		} else if info.IsDir() {
			return nil, fmt.Errorf("the playbook: %s does not appear to be a file", name)
		}
		dirs = append(dirs, filepath.Dir(s.Config.Absolute(name)))
	}
	p, err := s.Load(ctx, append(dirs, "")[0])
	if err != nil {
		return nil, err
	}
	for _, dir := range dirs {
		p.Content.AddPlaybookDir(dir)
	}
	_, err = p.requireHosts("all")
	return p, err
}

// newTemplates returns a Jinja environment. Each engine has its own, since it puts its limits around the lookups.
func (p *Project) newTemplates() *jinja.Env {
	return &jinja.Env{
		Profile: p.Profile, Plugins: p.Plugins, Decrypt: p.Keyring.DecryptValue, Warn: p.Bus.WarnOfData, OnSecret: p.Bus.AddMarked, Hushed: p.Bus.Hushed,
		Secrets: p.Bus, Native: p.Config.Jinja2Native, AllowBrokenConditionals: p.Config.AllowBrokenConditionals,
		IsExternal: p.Plugins.IsExternal, MissingHelp: p.Content.HelpFor,
		Load: func(name string) (*diag.Source, error) { return p.Files.Text(filepath.Join(p.PlaybookDir, name)) },
	}
}

func (p *Project) loadInventory(ctx context.Context) (err error) {
	if p.facts, err = p.factCache(); err != nil {
		return err
	}
	options := inventory.Options{
		Config: p.Config, Profile: p.Profile, Loader: p.Files, Warn: p.Bus.Warn, Slice: p.options.Slice,
		Templates: p.newTemplates(), ExtraVars: p.ExtraVars, Plugins: p.python, VarsPlugins: p.python, CachedFacts: p.cachedFacts,
		Say: func(text string) { p.Bus.Emit(event.Message{Verbosity: 3, Text: text}) },
	}
	if p.Core != nil {
		options.LocalPython = p.Core.Python
	}
	sources := p.options.Inventory
	if sources == nil && p.options.Hosts == nil {
		sources = p.Config.Inventory
	}
	options.Given = slices.Clone(p.options.Hosts)
	for i, host := range options.Given {
		options.Given[i].Vars = p.hideCredentials(host.Vars.Copy())
	}
	if p.Inventory, err = inventory.Load(ctx, sources, options); err != nil {
		return err
	}
	return p.Inventory.SetLimit(p.options.Limit)
}

// requireHosts fails when the pattern and the limit leave nothing of an inventory that has hosts.
func (p *Project) requireHosts(pattern string) ([]*inventory.Host, error) {
	empty := len(p.Inventory.Hosts()) == 0
	if empty && p.Config.LocalhostWarning && p.Inventory.Host(pattern) == nil {
		p.Bus.Warn(diag.Warning{Msg: "provided hosts list is empty, only localhost is available. Note that the implicit localhost does not match 'all'"})
	}
	hosts, err := p.Inventory.Select([]string{pattern}, "")
	if err == nil && len(hosts) == 0 && !empty {
		err = diag.Errorf(diag.Pos{}, "Specified inventory, host pattern and/or --limit leaves us with no hosts to target.")
	}
	return hosts, err
}
