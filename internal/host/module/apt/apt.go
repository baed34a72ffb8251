// Package apt holds the modules for Debian's packages and their sources. They read dpkg's status to see that
// nothing needs doing, and run apt's own tools for everything else.
package apt

import (
	"context"
	"errors"
	"slices"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/download"
	"muster/internal/host/module/fileops"
)

type aptArgs struct {
	State                string            `arg:"state" default:"present" oneof:"absent,build-dep,fixed,latest,present" fetch:"decides"`
	Packages             []string          `arg:"package" alias:"pkg,name" fetch:"names"`
	Deb                  module.Path       `arg:"deb" fetch:"names"`
	Upgrade              string            `arg:"upgrade" default:"no" oneof:"dist,full,no,safe,yes"`
	UpdateCache          module.Opt[bool]  `arg:"update_cache" alias:"update-cache"`
	CacheValidTime       int64             `arg:"cache_valid_time" default:"0"`
	Purge                bool              `arg:"purge" default:"false"`
	DefaultRelease       string            `arg:"default_release" alias:"default-release"`
	InstallRecommends    module.Opt[bool]  `arg:"install_recommends" alias:"install-recommends"`
	Force                bool              `arg:"force" default:"false"`
	DpkgOptions          string            `arg:"dpkg_options" default:"force-confdef,force-confold"`
	Autoremove           bool              `arg:"autoremove" default:"false"`
	Autoclean            bool              `arg:"autoclean" default:"false"`
	Clean                bool              `arg:"clean" default:"false"`
	FailOnAutoremove     bool              `arg:"fail_on_autoremove" default:"false"`
	PolicyRcD            module.Opt[int64] `arg:"policy_rc_d"`
	OnlyUpgrade          bool              `arg:"only_upgrade" default:"false"`
	ForceAptGet          bool              `arg:"force_apt_get" default:"false"`
	AllowUnauthenticated bool              `arg:"allow_unauthenticated" default:"false" alias:"allow-unauthenticated"`
	AllowDowngrade       bool              `arg:"allow_downgrade" default:"false" alias:"allow-downgrade,allow_downgrades,allow-downgrades"`
	AllowChangeHeld      bool              `arg:"allow_change_held_packages" default:"false"`
	LockTimeout          int64             `arg:"lock_timeout" default:"60"`
	retryArgs
	AutoInstallDeps bool `arg:"auto_install_module_deps" default:"true"`
}

func (aptArgs) Rules() module.Rules {
	return module.Rules{Exclusive: [][]string{{"deb", "package", "upgrade"}}}
}

type aptReport struct {
	*toolReport
	*cacheReport
}

type toolReport struct {
	Stdout string       `key:"stdout"`
	Stderr string       `key:"stderr"`
	Diff   *module.Diff `key:"diff,omitempty"`
}

// aptTask is one call of the apt module.
type aptTask struct {
	aptArgs
	host   *module.Host
	db     database
	supply *supply
	report *aptReport
	result *module.Result
	// wanted are the packages that the task asks to have.
	wanted []string
}

func (a aptArgs) Makes() []module.Thing {
	things := module.Things(module.Package, module.When(a.State != "absent", append(a.Packages, string(a.Deb))...)...)
	if a.UpdateCache.Or(a.CacheValidTime > 0) {
		things = append(things, module.Thing{Kind: module.Index})
	}
	return things
}

// Artifacts follows run.
func (a aptArgs) Artifacts() []module.Artifact {
	if a.State != "present" {
		return a.wanted()
	}
	return append(download.IfURL("deb", download.File{Request: download.Get(string(a.Deb), true)}), a.wanted()...)
}

// Apt installs, upgrades and removes packages.
func Apt() *module.Module {
	return module.Define("ansible.builtin.apt", planApt).LooksAheadIf(statusMaySettle).Delivered(module.ByMusterIfPinned).Manages(Manager).Forked()
}

// statusMaySettle is false for a call that is sure to run one of apt's tools.
func statusMaySettle(args *value.Dict) bool {
	lacks := func(option string, values ...string) bool { return module.Lacks(option, values...)(args) }
	names := args.Has("name") || args.Has("pkg") || args.Has("package")
	return (lacks("update_cache", "true") || args.Has("cache_valid_time")) && (names || lacks("autoremove", "true") && lacks("autoclean", "true")) &&
		!args.Has("deb") && lacks("upgrade", "true", "dist", "full", "safe") && lacks("state", "latest", "build-dep") && lacks("clean", "true")
}

func planApt(_ context.Context, h *module.Host, a aptArgs) (module.Plan, error) {
	db, err := readDatabase()
	if err != nil {
		return module.Plan{}, err
	}
	if slices.ContainsFunc(a.Packages, func(text string) bool { return parseSpec(text).isForeignPattern() }) {
		return module.Plan{}, module.UsePython("a wildcard over architectures")
	}
	if h.Ahead() && fileops.IsLocked(frontendLock) {
		return module.Plan{}, h.NotAhead("finds a package manager at work")
	}
	t := &aptTask{aptArgs: a, host: h, db: db, report: &aptReport{}}
	return module.Steps(t.report, t.run), nil
}

func (t *aptTask) run(ctx context.Context, result *module.Result) (err error) {
	t.result = result
	if t.supply, err = openSupply(ctx, t.host, t.db); err != nil {
		return err
	}
	defer t.supply.close()
	before := t.db
	if err := t.converge(ctx); err != nil {
		return err
	}
	return t.supply.record(ctx, before, append(t.wanted, module.When(t.AutoInstallDeps, aptLibrary)...))
}

func (t *aptTask) converge(ctx context.Context) (err error) {
	result := t.result
	if t.AutoInstallDeps && t.db.lacks(aptLibrary) {
		if err := t.db.provide(ctx, t.supply, aptLibrary, t.UpdateCache.Or(true), t.recommends()...); err != nil {
			return err
		}
		if t.db, err = readDatabase(); err != nil {
			return err
		}
	}
	hasSubject := len(t.Packages) > 0 || t.Upgrade != "no" || t.Deb != ""
	if t.Clean {
		if err := t.clean(ctx); err != nil || !hasSubject {
			result.Changed = true
			return err
		}
		t.report.toolReport = nil
	}
	cache, err := t.refreshCache(ctx)
	switch {
	case err != nil:
		return err
	case !hasSubject && (t.UpdateCache.Value || t.CacheValidTime != 0):
		result.Changed, t.report.cacheReport = cache.Updated, cache
		return nil
	case t.Upgrade != "no":
		return t.upgrade(ctx, t.Upgrade)
	case t.Deb != "":
		return t.installDebs(ctx)
	}
	return t.managePackages(ctx, cache)
}

func (t *aptTask) managePackages(ctx context.Context, cache *cacheReport) error {
	named := slices.DeleteFunc(slices.Clone(t.Packages), func(name string) bool { return name == "*" })
	if t.State == "absent" || len(t.Packages) == 0 {
		defer t.supply.bypass()()
	}
	switch everything := len(named) < len(t.Packages) && t.State == "latest"; {
	case everything && len(named) > 0:
		return errors.New("unable to install additional packages when upgrading all installed packages")
	case everything:
		return t.upgrade(ctx, "yes")
	case len(named) == 0 && t.Autoclean:
		return t.tidy(ctx, "autoclean", "Del ")
	case len(named) == 0 && t.Autoremove:
		return t.tidy(ctx, "autoremove", "The following packages will be REMOVED")
	}
	specs, err := t.expand(ctx, named)
	if err != nil {
		return err
	}
	if t.State == "absent" {
		return t.remove(ctx, specs)
	}
	t.report.cacheReport = cache
	return t.install(ctx, specs)
}
