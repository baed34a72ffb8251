package dnf

import (
	"context"
	"slices"
	"strings"

	"muster/internal/host/module/rpm"
)

// decideSet takes what follows an @: a module, a group or an environment.
func (t *task) decideSet(ctx context.Context, spec string) error {
	if t.five && t.UpdateOnly && !t.removes() {
		t.skip("@" + spec)
		return nil
	}
	if t.catalog() == nil && (!t.five || t.supply != nil) {
		if err := t.makeCache(ctx); err != nil {
			return err
		}
	}
	c := t.catalog()
	if c == nil {
		return t.askForSet(ctx, spec, "")
	}
	streams, err := c.streams()
	if err != nil {
		return t.askForSet(ctx, spec, "")
	}
	if builds, ok := streams.builds(parseModuleSpec(spec).name); !t.five && (!ok || len(builds) > 0) {
		t.decideModule(streams, spec)
		return nil
	}
	comps, err := c.readComps()
	group, environment := idOf(comps.Groups, spec), idOf(comps.Environments, spec)
	switch {
	case err != nil || t.five && (group+environment == "" || t.config.main["group_package_types"] != ""):
		return t.askForSet(ctx, spec, "")
	case group != "":
		return t.decideGroup(ctx, group, "Group "+group, comps.groupMembers(group))
	case environment != "":
		return t.decideGroup(ctx, environment, "", comps.environmentMembers(environment))
	}
	return noGroup(spec)
}

func noGroup(spec string) error { return refusal("No group " + spec + " available.") }

func (t *task) decideModule(s *streams, spec string) {
	m := parseModuleSpec(spec)
	enabled := s.isEnabled(m)
	if t.removes() {
		if enabled {
			t.notef("Module %s removed.", spec)
		}
		if enabled && s.chosen[m.name]["profiles"] != "" {
			t.work.remove, t.work.resetModules = append(t.work.remove, "@"+spec), append(t.work.resetModules, m.name)
		}
		return
	}
	names, known := s.members(m)
	have := t.installedAmong(names)
	t.work.members = append(t.work.members, have...)
	if enabled && t.latest() {
		t.notef("Module %s upgraded.", spec)
		if !known || t.mayImprove(t.installed, rpm.Reading{}) {
			t.work.upgrade = append(t.work.upgrade, "@"+spec)
		}
		return
	}
	if !enabled {
		t.notef("Module %s installed.", spec)
	}
	if !known || slices.ContainsFunc(names, t.lacks) || t.best() && t.mayImprove(have, rpm.Reading{}) {
		t.work.install = append(t.work.install, "@"+spec)
	}
}

// decideGroup takes the title under which the results mention the group, if they do.
func (t *task) decideGroup(ctx context.Context, id, title string, members []member) error {
	var all, wanted []string
	for _, m := range members {
		all = append(all, m.Name)
		if m.Type != "optional" && (m.Type != "conditional" || !t.lacks(m.Requires)) {
			wanted = append(wanted, m.Name)
		}
	}
	have := t.installedAmong(all)
	t.work.members = append(t.work.members, t.installedAmong(wanted)...)
	isDue := func(name string) bool {
		if !t.lacks(name) {
			return false
		}
		offers, _ := t.catalog().matching(name)
		return offers != nil
	}
	// dnf passes over a member that it does not see, which must not hide one that a lock lacks.
	isUnlisted := func(name string) bool {
		return t.lacks(name) && !isDue(name) && !isAmong(rpm.Package{Name: name}, t.config.excluded) &&
			slices.ContainsFunc(t.catalog().repos, func(r *cachedRepository) bool {
				return len(r.Named(name)) > 0 && !isAmong(rpm.Package{Name: name}, r.list("exclude", "excludepkgs"))
			})
	}
	if t.supply != nil && t.supply.terms.Strict() && !t.removes() {
		if unlisted := slices.DeleteFunc(slices.Clone(wanted), func(name string) bool { return !isUnlisted(name) }); len(unlisted) > 0 {
			return t.missing(unlisted)
		}
	}
	switch {
	case t.removes() && have == nil:
		return nil
	case t.removes() || slices.ContainsFunc(wanted, isDue) || (t.latest() || t.best()) && t.mayImprove(have, rpm.Reading{}):
		return t.askForSet(ctx, id, title)
	}
	t.noteGroup(title, t.latest())
	return nil
}

func (t *task) noteGroup(title string, upgraded bool) {
	if title != "" && !t.five && upgraded {
		t.notef("%s upgraded.", title)
	} else if title != "" && !t.five {
		t.notef("%s installed.", title)
	}
}

// askForSet leaves the decision to dnf, whose history alone knows whether a group as such is installed.
func (t *task) askForSet(ctx context.Context, spec, title string) error {
	spec = "@" + spec
	if t.removes() {
		t.work.remove = append(t.work.remove, spec)
		return nil
	}
	if t.latest() && !t.five {
		out, err := t.dnf(ctx, "--assumeno", "upgrade", spec)
		if err != nil {
			return err
		}
		if !strings.Contains(out.Stderr, "is not installed") && !strings.Contains(out.Stderr, "is not available") {
			t.work.upgrade = append(t.work.upgrade, spec)
			t.noteGroup(title, true)
			return nil
		}
		if t.UpdateOnly {
			return nil
		}
	}
	t.work.install = append(t.work.install, spec)
	t.noteGroup(title, false)
	return nil
}

func (t *task) lacks(name string) bool { return t.installedAmong([]string{name}) == nil }

func (t *task) installedAmong(names []string) []rpm.Package {
	return rpm.Filter(t.installed, func(p rpm.Package) bool { return slices.Contains(names, p.Name) })
}
