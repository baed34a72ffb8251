package dnf

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/rpm"
)

// work is what dnf has to be asked for. It may turn out to be nothing.
type work struct {
	install, upgrade, remove []string
	upgradeAll               bool
	// resetModules go back to having no stream, once their packages have gone.
	resetModules []string
	// members are installed, and the task names them by a group, a module or a file.
	members []rpm.Package
	// notes come first in the results.
	notes []string
}

func (t *task) notef(format string, args ...any) {
	t.work.notes = append(t.work.notes, fmt.Sprintf(format, args...))
}

func (t *task) latest() bool { return t.State == "latest" }

// best makes dnf upgrade an installed package that it is asked to install.
func (t *task) best() bool {
	if t.NoBest.Set {
		return !t.NoBest.Value
	}
	return t.Best.Or(t.config.main.flag("best", t.five))
}

func (t *task) advisoryTypes() []string {
	return slices.Concat(module.When(t.Security, "security"), module.When(t.Bugfix, "bugfix"))
}

func (t *task) decide(ctx context.Context) error {
	if t.latest() && slices.Equal(t.Names, []string{"*"}) {
		t.work.upgradeAll = t.mayImprove(t.installed, rpm.Reading{})
		return nil
	}
	for _, name := range t.Names {
		var err error
		switch {
		case isFile(name):
			err = t.decideFile(ctx, name)
		case name[0] == '@':
			err = t.decideSet(ctx, strings.TrimSpace(name[1:]))
		case t.removes():
			err = t.decideRemoval(ctx, name)
		case name[0] == '-': // dnf would take it for an option
			err = t.missing([]string{name})
		case rpm.IsPattern(name) && (t.five || !t.UpdateOnly):
			t.decidePattern(name)
		default:
			err = t.decidePackage(ctx, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mayImprove is false only if it is sure that some has no upgrade. A reading with a version limits those.
func (t *task) mayImprove(some []rpm.Package, within rpm.Reading) bool {
	if len(some) == 0 {
		return false
	}
	c := t.catalog()
	if c == nil {
		return true
	}
	offers := c.improvements(some, t.installed)
	if within.Version != "" {
		offers = rpm.Filter(offers, within.Matches)
	}
	return offers != nil && (t.advisoryTypes() == nil || c.advises(t.advisoryTypes(), offers, t.installed))
}

func (t *task) decidePackage(ctx context.Context, spec string) error {
	found, reading := rpm.Select(t.installed, spec)
	byName := found != nil
	if !byName {
		var err error
		if found, err = t.providers(ctx, spec); err != nil {
			return err
		}
	}
	switch {
	case t.five && !byName && spec[0] != '/' && found != nil && !t.UpdateOnly:
		// For dnf5, only a package's own name says that it is installed.
		if t.best() && t.mayImprove(found, reading) {
			t.work.install = append(t.work.install, spec)
		}
	case found != nil && (byName || !t.five || spec[0] == '/'):
		if (t.latest() || t.UpdateOnly && !t.five) && t.mayImprove(found, reading) {
			t.work.upgrade = append(t.work.upgrade, spec)
		}
	case t.UpdateOnly && !t.five:
		t.skip(spec)
	default:
		return t.decideAbsentee(ctx, spec)
	}
	return nil
}

func (t *task) skip(spec string) {
	t.notef("Packages providing %s not installed due to update_only specified", spec)
}

// decideAbsentee leaves a newer version in place of the one asked for, unless it may downgrade.
func (t *task) decideAbsentee(ctx context.Context, spec string) error {
	newer, err := t.hasNewer(ctx, spec)
	switch {
	case err != nil || newer && !t.AllowDowngrade:
	case t.UpdateOnly && !newer:
		t.skip(spec)
	default:
		t.work.install = append(t.work.install, spec)
	}
	return err
}

func (t *task) hasNewer(ctx context.Context, spec string) (bool, error) {
	isNewer := func(than rpm.Package) bool {
		return slices.ContainsFunc(t.installed, func(p rpm.Package) bool { return p.Succeeds(than) && p.Compare(than.EVR) > 0 })
	}
	if !slices.ContainsFunc(rpm.Readings(spec), func(r rpm.Reading) bool {
		return r.Version != "" && isNewer(rpm.Package{Name: r.Name, EVR: r.EVR, Arch: "noarch"})
	}) {
		return false, nil
	}
	// Only the repository knows the epoch, and a version that it does not have is a failure.
	offers, err := t.offered(ctx, spec)
	offers, reading := rpm.Select(offers, spec)
	return reading.Version != "" && !slices.ContainsFunc(offers, func(p rpm.Package) bool { return !isNewer(p) }), err
}

// offered returns the packages of the repositories that spec names.
func (t *task) offered(ctx context.Context, spec string) ([]rpm.Package, error) {
	if c := t.catalog(); c != nil {
		found, _ := c.matching(spec)
		return found, nil
	}
	rows, err := t.query(ctx, "--available", spec)
	var found []rpm.Package
	for _, row := range rows {
		found = append(found, row.Package)
	}
	found, _ = rpm.Select(found, spec) // dnf's query ignores case
	return found, err
}

// providers returns the installed packages that stand for spec without having its name.
func (t *task) providers(ctx context.Context, spec string) ([]rpm.Package, error) {
	if name, _, _ := strings.Cut(spec, " "); strings.ContainsAny(name, "<>") {
		return nil, nil // without a space before it, dnf sees no range
	}
	found := rpm.Providers(t.installed, spec)
	if found == nil && spec[0] == '/' {
		// rpm fails for a file that no package has.
		owners, _ := rpm.Query(ctx, t.host, "--root", t.InstallRoot, "--whatprovides", spec)
		return owners, ctx.Err()
	}
	if found == nil || rpm.Readings(spec) == nil || t.five && t.removes() {
		return found, nil
	}
	// A package that does have the name comes first, even if it is not installed.
	if offers, err := t.offered(ctx, spec); err != nil || offers != nil {
		return nil, err
	}
	return found, nil
}

func (t *task) decidePattern(spec string) {
	found, reading := rpm.Select(t.installed, spec)
	improvable := (t.latest() || t.best()) && t.mayImprove(found, reading)
	if t.latest() && improvable {
		t.work.upgrade = append(t.work.upgrade, spec)
	}
	if !t.UpdateOnly && (found == nil || improvable && !t.latest() || !t.hasAll(spec, found)) {
		t.work.install = append(t.work.install, spec)
	}
}

// hasAll reports whether each package that the pattern names is installed, in a version that fits it.
func (t *task) hasAll(spec string, installed []rpm.Package) bool {
	c := t.catalog()
	if c == nil || t.config.main["multilib_policy"] == "all" {
		return false
	}
	offers, reading := c.matching(spec)
	return offers != nil && !slices.ContainsFunc(offers, func(offer rpm.Package) bool {
		return !slices.ContainsFunc(installed, func(p rpm.Package) bool { return p.Name == offer.Name && (reading.Arch == "" || p.Succeeds(offer)) })
	})
}

// decideRemoval names the packages in full, since `dnf remove` alone would not look at the repositories.
func (t *task) decideRemoval(ctx context.Context, spec string) (err error) {
	found, _ := rpm.Select(t.installed, spec)
	if found == nil {
		found, err = t.providers(ctx, spec)
	}
	if found == nil && !t.five {
		t.notef("No match for argument: %s", spec)
	}
	for _, p := range found {
		t.work.remove = append(t.work.remove, p.String())
	}
	return err
}
