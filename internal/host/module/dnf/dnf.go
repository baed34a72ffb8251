// Package dnf holds the modules for dnf 4 and dnf5. They read the rpm database and dnf's cache to see that nothing
// needs doing, and run the host's dnf for everything else. They need no Python, which is too old on RHEL 8.
package dnf

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/download"
	"muster/internal/host/module/rpm"
	"muster/internal/host/module/rpm/solv"
)

type commonArgs struct {
	Names            []string         `arg:"name" alias:"pkg" default:"" fetch:"names"`
	State            string           `arg:"state" oneof:"absent,installed,latest,present,removed" fetch:"decides"`
	List             string           `arg:"list"`
	AllowDowngrade   bool             `arg:"allow_downgrade" default:"false"`
	AllowErasing     bool             `arg:"allowerasing" default:"false"`
	Autoremove       bool             `arg:"autoremove" default:"false"`
	Best             module.Opt[bool] `arg:"best"`
	NoBest           module.Opt[bool] `arg:"nobest"`
	Bugfix           bool             `arg:"bugfix" default:"false"`
	Security         bool             `arg:"security" default:"false"`
	CacheOnly        bool             `arg:"cacheonly" default:"false"`
	ConfFile         string           `arg:"conf_file"`
	Exclude          []string         `arg:"exclude" default:""`
	DisableExcludes  string           `arg:"disable_excludes"`
	DisableGPGCheck  bool             `arg:"disable_gpg_check" default:"false"`
	DisablePlugin    []string         `arg:"disable_plugin" default:""`
	EnablePlugin     []string         `arg:"enable_plugin" default:""`
	DisableRepo      []string         `arg:"disablerepo" default:""`
	EnableRepo       []string         `arg:"enablerepo" default:""`
	DownloadOnly     bool             `arg:"download_only" default:"false"`
	DownloadDir      string           `arg:"download_dir"`
	InstallRoot      string           `arg:"installroot" default:"/"`
	InstallRepoquery module.Opt[bool] `arg:"install_repoquery"` // for playbooks that also ran with yum
	InstallWeakDeps  bool             `arg:"install_weak_deps" default:"true"`
	ReleaseVer       string           `arg:"releasever"`
	SkipBroken       bool             `arg:"skip_broken" default:"false"`
	UpdateCache      bool             `arg:"update_cache" alias:"expire-cache" default:"false"`
	UpdateOnly       bool             `arg:"update_only" default:"false"`
	ValidateCerts    bool             `arg:"validate_certs" default:"true"`
	SSLVerify        bool             `arg:"sslverify" default:"true"`
	LockTimeout      int64            `arg:"lock_timeout" default:"30"` // Ansible too waits for a lock however long it takes
}

type dnf4Args struct {
	commonArgs
	// The action has chosen by then.
	UseBackend string `arg:"use_backend" default:"auto" oneof:"auto,dnf,yum,yum4,dnf4,dnf5"`
}

type dnf5Args struct {
	commonArgs
	AutoInstallDeps bool `arg:"auto_install_module_deps" default:"true"`
}

func (commonArgs) Rules() module.Rules {
	return module.Rules{Exclusive: [][]string{{"name", "list"}, {"best", "nobest"}}}
}

func (a commonArgs) removes() bool {
	return a.State == "absent" || a.State == "removed" || a.State == "" && a.Autoremove
}

func (a commonArgs) Makes() []module.Thing {
	return module.Things(module.Package, module.When(!a.removes(), a.Names...)...)
}

func (a commonArgs) Artifacts() []module.Artifact {
	if a.removes() {
		return nil
	}
	return append(download.AmongPackages("name", splitCommas(a.Names), a.ValidateCerts), a.wanted()...)
}

// splitCommas takes apart the items that are lists themselves, and puts their parts last.
func splitCommas(items []string) []string {
	var whole, parts []string
	for _, item := range items {
		if strings.Contains(item, ",") {
			parts = append(parts, strings.Split(item, ",")...)
		} else {
			whole = append(whole, item)
		}
	}
	all := slices.Concat(whole, parts)
	for i := range all {
		all[i] = strings.TrimSpace(all[i])
	}
	return slices.DeleteFunc(all, func(item string) bool { return item == "" })
}

// Memory is what the modules keep from call to call.
type Memory struct {
	Installed *rpm.Database
	Offered   *solv.Cache
}

// Dnf is the module for dnf 4, which `yum` is another name of.
func Dnf(memory Memory) *module.Module {
	return module.Define("ansible.builtin.dnf", func(ctx context.Context, h *module.Host, a dnf4Args) (module.Plan, error) {
		return (&task{commonArgs: a.commonArgs, host: h, memory: memory}).plan(ctx)
	}).LooksAheadIf(databaseMaySettle).Delivered(module.ByMusterIfPinned).Manages(Manager).Forked()
}

// Dnf5 is the module for dnf5.
func Dnf5(memory Memory) *module.Module {
	return module.Define("ansible.builtin.dnf5", func(ctx context.Context, h *module.Host, a dnf5Args) (module.Plan, error) {
		return (&task{commonArgs: a.commonArgs, host: h, memory: memory, five: true, addBindings: a.AutoInstallDeps}).plan(ctx)
	}).LooksAheadIf(databaseMaySettle).Delivered(module.ByMusterIfPinned).Manages(Manager).Forked()
}

// databaseMaySettle is false for a call that needs to know what the repositories offer.
func databaseMaySettle(args *value.Dict) bool {
	return module.Lacks("state", "latest")(args) && module.Lacks("update_cache", "true")(args)
}

// task is one call of either module.
type task struct {
	commonArgs
	host              *module.Host
	memory            Memory
	five, addBindings bool

	program   string
	config    config
	supply    *supply // nil when the host fetches for itself
	installed []rpm.Package
	offers    *catalog
	downloads string // a temporary folder
	work      work
	report    report
}

type report struct {
	Msg     string `key:"msg"`
	Results any    `key:"results"`
	RC      *int   `key:"rc,omitempty"`
}

func (t *task) plan(ctx context.Context) (module.Plan, error) {
	for _, list := range []*[]string{&t.Names, &t.Exclude, &t.DisableRepo, &t.EnableRepo} {
		*list = splitCommas(*list)
	}
	if err := t.check(); err != nil {
		return module.Plan{}, err
	}
	if t.program = t.findProgram(); t.program == "" {
		return module.Plan{}, module.UsePython("a host without this release of dnf")
	}
	if err := t.readHost(ctx); err != nil {
		return module.Plan{}, err
	}
	return module.Steps(&t.report, t.run), nil
}

func (t *task) check() error {
	if slices.ContainsFunc(t.Names, func(name string) bool { return strings.Contains(name, " ") && !strings.ContainsAny(name, "@<>=") }) {
		return errors.New("It appears that a space separated string of packages was passed in as an argument. " +
			"To operate on several packages, pass a comma separated string of packages or a list of packages.")
	}
	if t.Autoremove && (!t.removes() || t.State == "removed") {
		return refusal("Autoremove should be used alone or with state=absent")
	}
	if os.Geteuid() != 0 && t.List == "" && !t.DownloadOnly && (t.five || !t.onlyUpdatesCache()) {
		const notRoot = "This command has to be run under the root user."
		if t.five {
			return t.failure(notRoot)
		}
		return refusal(notRoot)
	}
	if t.ConfFile != "" {
		if _, err := t.host.ReadFile(t.host.Abs(t.ConfFile)); err != nil {
			return refusal("cannot read configuration file").Set("conf_file", t.ConfFile).Because(err.Error())
		}
	}
	if err := t.host.Reach(t.InstallRoot); err != nil {
		return err
	}
	if info, err := os.Stat(t.host.Abs(t.InstallRoot)); err != nil || !info.IsDir() {
		return module.Failf("Installroot %s must be a directory", t.InstallRoot)
	}
	t.InstallRoot = filepath.Clean(t.host.Abs(t.InstallRoot))
	return nil
}

func (t *task) onlyUpdatesCache() bool { return t.UpdateCache && len(t.Names) == 0 && t.List == "" }

// findProgram does not go by the name `dnf` alone, which is dnf5 on newer hosts.
func (t *task) findProgram() string {
	for _, name := range []string{"dnf5", "dnf-3", "dnf"} {
		path, err := t.host.LookPath(name, "/usr/bin")
		if target, _ := filepath.EvalSymlinks(path); err == nil && (filepath.Base(target) == "dnf5") == t.five {
			return path
		}
	}
	return ""
}

func (t *task) readHost(ctx context.Context) error {
	own, err := t.memory.Installed.Installed(ctx, t.host, "/")
	if err != nil {
		return err
	}
	t.config = t.readConfig(own)
	if t.InstallRoot != "/" {
		if own, err = t.memory.Installed.Installed(ctx, t.host, t.InstallRoot); err != nil {
			return err
		}
	}
	t.installed = rpm.Filter(own, func(p rpm.Package) bool { return p.Name != "gpg-pubkey" && !isAmong(p, t.config.excluded) })
	if t.supply != nil {
		return t.supply.takeOver(t)
	}
	return nil
}

func (t *task) run(ctx context.Context, result *module.Result) error {
	defer func() {
		os.RemoveAll(t.downloads)
		t.supply.close()
	}()
	if err := t.openSupply(ctx); err != nil {
		return err
	}
	before := t.installed
	if err := t.converge(ctx, result); err != nil {
		return t.supply.explain(err)
	}
	return t.supply.explain(t.record(ctx, before))
}

func (t *task) converge(ctx context.Context, result *module.Result) error {
	if err := t.provideBindings(ctx); err != nil {
		return err
	}
	if t.UpdateCache && (t.five || t.catalog() == nil) {
		if err := t.makeCache(ctx); err != nil {
			return err
		}
	}
	if t.List != "" {
		return t.list(ctx)
	}
	t.report = report{Msg: "Cache updated", Results: []string{}, RC: new(0)}
	if t.onlyUpdatesCache() {
		return nil
	}
	if err := t.decide(ctx); err != nil {
		return err
	}
	return t.carryOut(ctx, result)
}

const bindings = "python3-libdnf5"

// provideBindings installs what Ansible's module would, since later tasks in Python may count on it.
func (t *task) provideBindings(ctx context.Context) error {
	if !t.addBindings || t.host.Check || os.Geteuid() != 0 {
		return nil
	}
	if found, _ := filepath.Glob("/usr/lib*/python3*/*-packages/libdnf5"); found != nil {
		return nil
	}
	if err := t.host.NeedFork(); err != nil {
		return err
	}
	if out, err := t.runSupplied(ctx, nil, []string{"install", "-y", bindings}); err != nil {
		return err
	} else if out.RC != 0 {
		return module.Failf("%s", strings.TrimSpace(out.Stderr)).With(out)
	}
	return t.readHost(ctx)
}
