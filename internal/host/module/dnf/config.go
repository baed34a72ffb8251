package dnf

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/rpm"
	"muster/internal/py/configparser"
	"muster/internal/py/pyregex"
)

// config is dnf's own, with the task's options laid over it.
type config struct {
	path      string
	main      options
	repos     []repository
	folders   []string // of the repositories' files
	variables map[string]string
	excluded  []string
	// partial says that dnf may see repositories or settings that are not here.
	partial bool
}

type repository struct {
	id, file string
	enabled  bool
	options
}

type options map[string]string

func (o options) flag(name string, otherwise bool) bool {
	if on, ok := value.ParseBool(value.String(o[name])); ok {
		return on
	}
	return otherwise
}

func (o options) list(names ...string) (items []string) {
	for _, name := range names {
		items = append(items, strings.Fields(strings.ReplaceAll(o[name], ",", " "))...)
	}
	return items
}

// readConfig takes the host's own packages, one of which knows the release.
func (t *task) readConfig(installed []rpm.Package) config {
	c := config{path: t.host.Abs(cmp.Or(t.ConfFile, "/etc/dnf/dnf.conf")), main: options{}, variables: t.variables(installed)}
	var dropIns, overrides []string
	c.folders = []string{"/etc/yum.repos.d", "/etc/yum/repos.d", "/etc/distro.repos.d"}
	if t.five {
		c.folders = []string{"/etc/yum.repos.d", "/etc/distro.repos.d", "/usr/share/dnf5/repos.d"}
		dropIns = overlaid("*.conf", "/usr/share/dnf5/libdnf.conf.d", "/etc/dnf/libdnf5.conf.d")
		overrides = overlaid("*.repo", "/usr/share/dnf5/repos.override.d", "/etc/dnf/repos.override.d")
	}
	for _, path := range append(dropIns, c.path) {
		c.read(path, func(section string, o options) {
			if section == "main" {
				maps.Copy(c.main, o)
			} else if path == c.path {
				c.add(section, path, o)
			}
		})
	}
	if _, given := c.main["reposdir"]; given {
		c.folders = c.main.list("reposdir")
	}
	for _, folder := range c.folders {
		for _, path := range overlaid("*.repo", folder) {
			c.read(path, func(section string, o options) { c.add(section, path, o) })
		}
	}
	for _, path := range overrides {
		c.read(path, func(pattern string, o options) {
			for _, r := range c.repos {
				if pyregex.Fnmatch(pattern, r.id) {
					maps.Copy(r.options, o)
				}
			}
		})
	}
	t.applyOptions(&c)
	return c
}

func (t *task) applyOptions(c *config) {
	for i, r := range c.repos {
		c.repos[i].enabled = t.enables(r)
	}
	if c.excluded = t.Exclude; !t.five || len(t.Exclude) == 0 {
		c.excluded = slices.Concat(c.main.list("exclude", "excludepkgs"), t.Exclude)
	}
	c.main["disable_excludes"] += "," + t.DisableExcludes
	if !c.excludesFrom("main") {
		c.excluded = nil
	}
	c.partial = c.partial || len(t.EnablePlugin) > 0 || c.main["varsdir"] != ""
	// These plugins bring repositories of their own.
	for _, plugin := range []string{"local", "spacewalk", "ulninfo"} {
		for _, folder := range []string{"/etc/dnf/plugins", "/etc/dnf/libdnf5-plugins"} {
			c.read(filepath.Join(folder, plugin+".conf"), func(section string, o options) {
				c.partial = c.partial || section == "main" && o.flag("enabled", true)
			})
		}
	}
}

func (t *task) enables(r repository) bool {
	return r.flag("enabled", true) && !slices.ContainsFunc(t.DisableRepo, r.isNamed) || slices.ContainsFunc(t.EnableRepo, r.isNamed)
}

func (r repository) isNamed(pattern string) bool { return pyregex.Fnmatch(pattern, r.id) }

func (c *config) excludesFrom(section string) bool {
	return !slices.ContainsFunc(c.main.list("disable_excludes"), func(off string) bool { return off == "all" || pyregex.Fnmatch(off, section) })
}

func (c *config) enabled() []repository {
	return slices.DeleteFunc(slices.Clone(c.repos), func(r repository) bool { return !r.enabled })
}

func (c *config) add(id, file string, o options) {
	if id != "main" && !slices.ContainsFunc(c.repos, func(r repository) bool { return r.id == id }) {
		c.repos = append(c.repos, repository{id: id, file: file, options: o})
	}
}

// read leaves it to dnf to say what is wrong with a file.
func (c *config) read(path string, visit func(section string, o options)) {
	text, err := os.ReadFile(path)
	if os.IsNotExist(err) {
		return
	}
	file, syntax := configparser.Dialect{CaseSensitive: true}.Parse(path, value.Str{S: string(text)})
	c.partial = c.partial || err != nil || syntax != nil
	for _, section := range file.Sections.Names() {
		o, given := options{}, file.Sections.Dict(section)
		for _, name := range given.Names() {
			o[name] = c.expand(given.Text(name))
		}
		visit(c.expand(section), o)
	}
}

func (c *config) expand(text string) string {
	return os.Expand(text, func(name string) string {
		if content, ok := c.variables[name]; ok {
			return content
		}
		return "$" + name
	})
}

// overlaid lists files by name. One in a later folder takes the place of its namesake.
func overlaid(pattern string, folders ...string) (paths []string) {
	byName := map[string]string{}
	for _, folder := range folders {
		found, _ := filepath.Glob(filepath.Join(folder, pattern))
		for _, path := range found {
			byName[filepath.Base(path)] = path
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		paths = append(paths, byName[name])
	}
	return paths
}

// variables need not be complete: an address with a wrong one has no cache, and dnf is then asked.
func (t *task) variables(installed []rpm.Package) map[string]string {
	var system unix.Utsname
	_ = unix.Uname(&system) // it cannot fail
	arch := unix.ByteSliceToString(system.Machine[:])
	all := map[string]string{"arch": arch, "basearch": cmp.Or(map[string]string{"i686": "i386", "armv7l": "armhfp"}[arch], arch)}
	if release := releaseOf(installed); release != "" {
		all["releasever"] = release
	}
	for _, entry := range t.host.Environ() {
		if name, content, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "DNF_VAR_") {
			all[strings.TrimPrefix(name, "DNF_VAR_")] = content
		}
	}
	folders := slices.Concat(module.When(t.five, "/usr/share/dnf5/vars.d"), module.When(!t.five, "/etc/yum/vars"), []string{"/etc/dnf/vars"})
	for _, path := range overlaid("*", folders...) {
		text, _ := os.ReadFile(path)
		all[filepath.Base(path)], _, _ = strings.Cut(string(text), "\n")
	}
	if t.ReleaseVer != "" {
		all["releasever"] = t.ReleaseVer
	}
	all["releasever_major"], all["releasever_minor"], _ = strings.Cut(all["releasever"], ".")
	return all
}

func releaseOf(installed []rpm.Package) string {
	for _, name := range []string{"system-release(releasever)", "system-release", "distribution-release(releasever)", "distribution-release", "redhat-release"} {
		for _, p := range installed {
			if i := slices.IndexFunc(p.Provides, func(c rpm.Capability) bool { return c.Name == name }); i >= 0 && p.Name != name {
				return cmp.Or(p.Provides[i].EVR.String(), p.Version)
			} else if i >= 0 {
				return p.Version
			}
		}
	}
	return ""
}

func isAmong(p rpm.Package, specs []string) bool {
	return slices.ContainsFunc(specs, func(spec string) bool {
		found, _ := rpm.Select([]rpm.Package{p}, spec)
		return found != nil
	})
}
