package apt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"muster/internal/host/module"
	"muster/internal/py/pyregex"
)

// spec is NAME, NAME=VERSION or NAME>=VERSION. Both the name and an exact version may have wildcards.
type spec struct{ name, operator, version string }

func parseSpec(text string) spec {
	name, version, found := strings.Cut(strings.TrimSpace(text), "=")
	if !found {
		return spec{name: name}
	}
	if name, atLeast := strings.CutSuffix(name, ">"); atLeast {
		return spec{name, ">=", version}
	}
	return spec{name, "=", version}
}

func (s spec) String() string         { return s.name + s.operator + s.version }
func (s spec) isPattern() bool        { return strings.ContainsAny(s.name, "*?[]!") }
func (s spec) isForeignPattern() bool { return s.isPattern() && strings.Contains(s.name, ":") }

func (s spec) accepts(version string) bool {
	switch s.operator {
	case "=":
		return pyregex.Fnmatch(s.version, version)
	case ">=":
		return compareVersions(version, s.version) >= 0
	}
	return true
}

func (s spec) metBy(p stanza) bool { return p.installed() && s.accepts(p.version()) }

// best returns the version to install, or nothing.
func (s spec) best(o *offer) string {
	if s.operator != "=" {
		return o.candidate
	}
	if i := slices.IndexFunc(o.versions, s.accepts); i >= 0 {
		return o.versions[i]
	}
	return ""
}

// expand parses the task's packages, and replaces each wildcard with the names that it matches.
func (t *aptTask) expand(ctx context.Context, texts []string) ([]spec, error) {
	var specs []spec
	var known []string
	for _, text := range texts {
		s := parseSpec(text)
		if strings.Contains(s.version, "=") {
			return nil, fmt.Errorf("invalid package spec: %s", s)
		}
		if !s.isPattern() {
			specs = append(specs, s)
			continue
		}
		if known == nil {
			out, err := t.askCache(ctx, "pkgnames")
			if err != nil {
				return nil, err
			}
			known = slices.Sorted(strings.FieldsSeq(out))
		}
		count := len(specs)
		for _, name := range known {
			if pyregex.Fnmatch(s.name, name) {
				specs = append(specs, spec{name: name})
			}
		}
		if len(specs) == count {
			return nil, fmt.Errorf("No package(s) matching '%s' available%s", s.name, t.supply.hint())
		}
	}
	return specs, nil
}

func (t *aptTask) remove(ctx context.Context, specs []spec) error {
	var doomed []string
	for _, s := range specs {
		if p := t.db.find(s.name); s.metBy(p) || t.Purge && p.hasFiles() {
			doomed = append(doomed, s.name)
		}
	}
	if doomed == nil {
		return nil
	}
	t.result.Changed = true
	return t.change(ctx, "apt-get remove '"+strings.Join(doomed, "' '")+"'", t.commandFor("apt-get", []string{"-q"},
		module.When(t.Purge, "--purge"), module.When(t.Autoremove, "--auto-remove"), module.When(t.AllowChangeHeld, "--allow-change-held-packages"),
		[]string{"remove", "--"}, doomed))
}

func (t *aptTask) install(ctx context.Context, specs []spec) error {
	if t.State == "build-dep" {
		return t.installBuildDependencies(ctx, specs)
	}
	for _, s := range specs {
		t.wanted = append(t.wanted, s.name)
	}
	targets, err := t.targets(ctx, specs)
	if err != nil {
		return err
	}
	if len(targets) > 0 {
		t.result.Changed = true
		if err := t.change(ctx, "", t.installCommand("install", targets)); err != nil {
			return err
		}
	}
	// A package that a task names is wanted for itself, even if it first came as a dependency.
	automatic := t.db.automatic()
	var promoted []string
	for _, s := range specs {
		if automatic[t.db.canonical(s.name)] {
			promoted = append(promoted, s.name)
		}
	}
	return t.mark(ctx, "manual", promoted)
}

func (t *aptTask) installBuildDependencies(ctx context.Context, specs []spec) error {
	if len(specs) == 0 {
		return nil
	}
	var sources []string
	for _, s := range specs {
		sources = append(sources, s.String())
	}
	if err := t.change(ctx, "", t.installCommand("build-dep", sources)); err != nil {
		return err
	}
	t.result.Changed = !t.nothingDone()
	return nil
}

func (t *aptTask) mark(ctx context.Context, how string, names []string) error {
	if len(names) == 0 || t.host.Check {
		return nil
	}
	if err := t.host.NeedFork(); err != nil {
		return err
	}
	_, err := t.host.MustRun(ctx, aptCommand(append([]string{"apt-mark", how, "--"}, names...)...))
	return err
}

func (t *aptTask) installCommand(operation string, targets []string) []string {
	return t.commandFor("apt-get",
		module.When(t.OnlyUpgrade, "--only-upgrade"), module.When(t.State == "fixed", "--fix-broken"),
		module.When(t.Autoremove && operation == "install", "--auto-remove"), module.When(t.FailOnAutoremove, "--no-remove"), t.release(),
		t.recommends(), module.When(t.AllowUnauthenticated, "--allow-unauthenticated"), module.When(t.AllowDowngrade, "--allow-downgrades"),
		module.When(t.AllowChangeHeld, "--allow-change-held-packages"), []string{operation, "--"}, targets)
}

// targets returns what to ask apt-get for. It starts nothing when dpkg's status settles every package.
func (t *aptTask) targets(ctx context.Context, specs []spec) ([]string, error) {
	open := slices.DeleteFunc(slices.Clone(specs), func(s spec) bool {
		// A version with a wildcard follows the newest that matches.
		return s.metBy(t.db.find(s.name)) && t.State != "latest" && !strings.ContainsAny(s.version, "*?[")
	})
	if len(open) == 0 {
		return nil, nil
	}
	words := []string{"policy", "--"}
	for _, s := range open {
		words = append(words, s.name)
	}
	policy, err := t.askCache(ctx, words...)
	if err != nil {
		return nil, err
	}
	offers := parsePolicy(policy)
	var targets []string
	for _, s := range open {
		target, err := t.target(ctx, s, offers[t.db.canonical(s.name)])
		if err != nil {
			return nil, err
		}
		targets = append(targets, module.When(target != "", target)...)
	}
	return targets, nil
}

func (t *aptTask) target(ctx context.Context, s spec, o *offer) (string, error) {
	if o == nil || len(o.versions) == 0 {
		return t.virtualTarget(ctx, s)
	}
	current, best := t.db.find(s.name), s.best(o)
	usable := best != "" && (!current.installed() || best != current.version() && s.accepts(best))
	switch {
	case !current.installed() && t.OnlyUpgrade:
		return "", nil
	case usable:
		return s.name + "=" + best, nil
	case s.metBy(current):
		return "", nil
	}
	return "", module.Failf("no available installation candidate for %s%s", s, t.supply.hint()).With(t.report.cacheReport)
}

// virtualTarget leaves the choice of a provider to apt-get, unless the only one is installed.
func (t *aptTask) virtualTarget(ctx context.Context, s spec) (string, error) {
	providers, err := t.providersOf(ctx, s.name)
	if err != nil {
		return "", err
	}
	if len(providers) == 0 {
		return "", fmt.Errorf("No package matching '%s' is available%s", s.name, t.supply.hint())
	}
	for name := range providers {
		if t.OnlyUpgrade || len(providers) == 1 && s.metBy(t.db.find(name)) {
			return "", nil
		}
	}
	if s.version != "" {
		return s.name + "=" + s.version, nil
	}
	return s.name, nil
}
