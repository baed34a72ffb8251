package dnf

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"muster/internal/host/module"
)

// dnf runs the host's program with the task's settings. It waits for dnf's own locks, as Ansible does.
func (t *task) dnf(ctx context.Context, words ...string) (module.Outcome, error) {
	if err := t.host.NeedFork(); err != nil {
		return module.Outcome{}, err
	}
	t.offers = nil
	return t.runSupplied(ctx, t.settings(), words)
}

func (t *task) runSupplied(ctx context.Context, settings, words []string) (module.Outcome, error) {
	env := []string{"LC_ALL=C.UTF-8", "LANGUAGE=", "DNF_DISABLE_ALIASES=1", "FORCE_COLUMNS=500", "DNF5_FORCE_COLUMNS=500"}
	if t.supply == nil {
		return t.host.Run(ctx, module.Command{Argv: slices.Concat([]string{t.program}, settings, words), Env: env})
	}
	own, err := t.supply.settings(ctx, t.five)
	if err != nil {
		return module.Outcome{}, err
	}
	if t.host.Getenv("no_proxy") == "*" || t.host.Getenv("NO_PROXY") == "*" {
		env = append(env, "no_proxy=", "NO_PROXY=") // it would exempt the gateway
	}
	out, err := t.host.Run(ctx, module.Command{Argv: slices.Concat([]string{t.program}, settings, own, words), Env: env})
	t.supply.restore(&out)
	return out, err
}

// settings override dnf.conf wherever Ansible's module does, even with an option's default.
func (t *task) settings() (words []string) {
	set := func(name string, to any) { words = append(words, fmt.Sprintf("--setopt=%s=%v", name, to)) }
	each := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				words = append(words, flag+"="+value)
			}
		}
	}
	set("gpgcheck", !t.DisableGPGCheck)
	set("localpkg_gpgcheck", !t.DisableGPGCheck)
	set("sslverify", t.SSLVerify)
	set("install_weak_deps", t.InstallWeakDeps)
	set("clean_requirements_on_remove", t.Autoremove)
	if t.Best.Set || t.NoBest.Set {
		set("best", t.best())
	}
	if t.ConfFile != "" || t.InstallRoot != "/" && !t.five {
		each("--config", t.config.path)
	}
	if t.supply == nil {
		each("--disablerepo", t.knownRepos(t.DisableRepo)...)
		each("--enablerepo", t.knownRepos(t.EnableRepo)...)
	}
	if t.InstallRoot == "/" {
		each("--releasever", t.ReleaseVer)
	} else {
		// The repositories and the release are the host's, and not those below the root.
		each("--installroot", t.InstallRoot)
		each("--releasever", t.config.variables["releasever"])
		set("reposdir", strings.Join(t.config.folders, ","))
	}
	if t.five {
		set("skip_broken", t.SkipBroken)
		each("--setopt=skip_unavailable", module.When(t.advisoryTypes() != nil, "true")...)
		each("--setopt=cacheonly", module.When(t.CacheOnly, "all")...)
		each("--setopt=excludepkgs", strings.Join(t.Exclude, ","))
		each("--setopt=disable_excludes", strings.Replace(","+t.DisableExcludes, ",all", ",*", 1)[1:])
		each("--enable-plugin", t.EnablePlugin...)
		each("--disable-plugin", t.DisablePlugin...)
		return slices.Concat(words, module.When(t.InstallRoot != "/", "--use-host-config"), module.When(t.DisableGPGCheck, "--no-gpgchecks"))
	}
	set("group_package_types", "mandatory,default,conditional")
	set("module_stream_switch", true)
	each("--setopt=strict", module.When(t.SkipBroken, "false")...)
	each("--exclude", t.Exclude...)
	each("--disableexcludes", t.DisableExcludes)
	each("--enableplugin", t.EnablePlugin...)
	each("--disableplugin", t.DisablePlugin...)
	return slices.Concat(words, []string{"--debuglevel=2", "--color=never"}, module.When(t.CacheOnly, "--cacheonly"), module.When(t.DisableGPGCheck, "--nogpgcheck"))
}

// knownRepos drops the patterns that match nothing, which Ansible ignores and dnf refuses.
func (t *task) knownRepos(patterns []string) []string {
	return slices.DeleteFunc(slices.Clone(patterns), func(pattern string) bool {
		return !t.config.partial && !slices.ContainsFunc(t.config.repos, func(r repository) bool { return r.isNamed(pattern) })
	})
}

// makeCache refreshes what has expired, or for dnf5 with update_cache everything.
func (t *task) makeCache(ctx context.Context) error {
	if len(t.config.enabled()) == 0 && !t.config.partial {
		return nil
	}
	out, err := t.dnf(ctx, slices.Concat(module.When(t.five && t.UpdateCache, "--refresh"), []string{"--assumeyes", "makecache"})...)
	if err == nil && out.RC != 0 {
		err = t.explain(out, nil)
	}
	if t.supply != nil {
		t.supply.checked = err == nil
	}
	return err
}
