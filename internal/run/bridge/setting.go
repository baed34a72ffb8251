package bridge

import (
	"muster/internal/base/compat"
	"muster/internal/base/value"
	"muster/internal/project/content"
)

// setting is the state of the run that a worker's ansible-core must share.
type setting struct {
	Verbosity int    `key:"verbosity"`
	BaseDir   string `key:"basedir"`
	// Search and Options are sent only when they have changed for the worker.
	Search  *search  `key:"search"`
	Options *options `key:"options"`
}

// search says where the run has found plugins so far.
type search struct {
	PlaybookDirs []string            `key:"playbook_dirs"`
	PluginDirs   map[string][]string `key:"plugin_dirs"`
}

// options become ansible.context.CLIARGS.
type options struct {
	Check        bool     `key:"check"`
	Diff         bool     `key:"diff"`
	Tags         []string `key:"tags"`
	SkipTags     []string `key:"skip_tags"`
	Inventory    []string `key:"inventory"`
	Subset       any      `key:"subset"`
	Forks        int      `key:"forks"`
	Verbosity    int      `key:"verbosity"`
	FlushCache   bool     `key:"flush_cache"`
	Connection   string   `key:"connection"`
	RemoteUser   any      `key:"remote_user"`
	Timeout      any      `key:"timeout"`
	Become       bool     `key:"become"`
	BecomeMethod string   `key:"become_method"`
	BecomeUser   string   `key:"become_user"`

	PrivateKeyFile any  `key:"private_key_file"`
	SSHCommonArgs  any  `key:"ssh_common_args"`
	SSHExtraArgs   any  `key:"ssh_extra_args"`
	AskPass        bool `key:"ask_pass"`
	AskBecomePass  bool `key:"become_ask_pass"`
	AskVaultPass   bool `key:"ask_vault_pass"`
}

// settingFor returns what a worker has yet to be told.
func (c *call) settingFor(w *worker) setting {
	finder := c.options.Content
	s := setting{Verbosity: c.options.Verbosity, BaseDir: c.baseDir()}
	if roots := finder.Roots(); roots != w.knownRoots {
		w.knownRoots, s.Search = roots, searchOf(finder)
	}
	if c.runVars != w.knownRun {
		w.knownRun, s.Options = c.runVars, c.runOptions()
	}
	return s
}

func (c *call) baseDir() string {
	if c.scope != nil {
		if dir, _, ok := c.scope.Lookup("playbook_dir"); ok {
			return value.Text(dir)
		}
	}
	if dirs := c.options.Content.PlaybookDirs(); len(dirs) > 0 {
		return dirs[0]
	}
	dir, _ := c.options.Config.Process.Abs(".")
	return dir
}

func searchOf(finder *content.Finder) *search {
	s := &search{PlaybookDirs: finder.CollectionHolders(), PluginDirs: map[string][]string{}}
	for _, kind := range content.Kinds() {
		s.PluginDirs[string(kind)] = finder.AdjacentDirs(kind)
	}
	// The command line can add to the configured folders of modules.
	s.PluginDirs[string(content.Modules)] = finder.Dirs(content.Modules)
	return s
}

func (b *Bridge) runOptions() *options {
	cfg, run, line := b.options.Config, b.runVars, b.commandLine
	if core := b.options.Content.Core(); compat.ForCore(core.Major, core.Minor).TimeoutFlagHasDefault {
		line.Timeout = cfg.Timeout
	}
	return &options{
		Check: run.Flag("ansible_check_mode"), Diff: run.Flag("ansible_diff_mode"),
		Tags: texts(run.List("ansible_run_tags")), SkipTags: texts(run.List("ansible_skip_tags")),
		Inventory: texts(run.List("ansible_inventory_sources")), Subset: orNone(run.Text("ansible_limit")),
		Forks: cfg.Forks, Verbosity: b.options.Verbosity, FlushCache: b.commandLine.FlushCache,
		Connection: cfg.Transport, RemoteUser: orNone(cfg.RemoteUser), Timeout: orNone(line.Timeout),
		Become: cfg.Become, BecomeMethod: cfg.BecomeMethod, BecomeUser: cfg.BecomeUser,
		PrivateKeyFile: orNone(cfg.PrivateKeyFile), SSHCommonArgs: orNone(line.SSHCommonArgs), SSHExtraArgs: orNone(line.SSHExtraArgs),
		AskPass: line.AskPass || cfg.AskPass, AskBecomePass: line.AskBecomePass || cfg.BecomeAskPass, AskVaultPass: line.AskVaultPass,
	}
}
