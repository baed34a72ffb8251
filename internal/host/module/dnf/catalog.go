package dnf

import (
	"os"
	"slices"
	"sync"

	"muster/internal/host/module/rpm"
	"muster/internal/host/module/rpm/solv"
)

// catalog is what the enabled repositories offer, from dnf's cache. It may hold packages that dnf would leave out,
// for a version lock or a priority, but lacks none. So where it has nothing better, nothing needs doing.
type catalog struct {
	repos   []*cachedRepository
	config  *config
	cache   *solv.Cache
	streams func() (*streams, error)
}

// catalog returns nil when only dnf can tell what is offered.
func (t *task) catalog() *catalog {
	if t.offers != nil || t.config.partial || t.InstallRoot != "/" || os.Geteuid() != 0 {
		return t.offers
	}
	// The indexes are slow to read, and expire.
	if t.host.NotAhead("reads the repositories' indexes") != nil {
		return nil
	}
	c := &catalog{config: &t.config, cache: t.memory.Offered}
	c.streams = sync.OnceValues(c.readStreams)
	for _, r := range t.config.enabled() {
		cached, err := t.openCache(r)
		if err != nil {
			return nil
		}
		c.repos = append(c.repos, cached)
	}
	t.offers = c
	return c
}

// gather leaves out what is excluded, and what belongs to a module's stream that is not in use.
func (c *catalog) gather(from func(*solv.Repository) []rpm.Package) (packages []rpm.Package) {
	for _, r := range c.repos {
		for _, p := range from(r.Repository) {
			if only := r.list("includepkgs"); c.config.excludesFrom(r.id) && (isAmong(p, r.list("exclude", "excludepkgs")) || only != nil && !isAmong(p, only)) {
				continue
			}
			if isAmong(p, c.config.excluded) {
				continue
			}
			if streams, err := c.streams(); err != nil || r.flag("module_hotfixes", false) || !streams.hide(p) {
				packages = append(packages, p)
			}
		}
	}
	return packages
}

// matching returns the packages that spec names, and how it was read.
func (c *catalog) matching(spec string) ([]rpm.Package, rpm.Reading) {
	for _, reading := range rpm.Readings(spec) {
		found := c.gather(func(r *solv.Repository) []rpm.Package {
			if rpm.IsPattern(reading.Name) {
				return rpm.Filter(r.Packages, reading.Matches)
			}
			return rpm.Filter(r.Named(reading.Name), reading.Matches)
		})
		if found != nil {
			return found, reading
		}
	}
	return nil, rpm.Reading{}
}

// improvements returns what could upgrade or replace some of the installed packages.
func (c *catalog) improvements(some, installed []rpm.Package) []rpm.Package {
	byName := map[string][]rpm.Package{}
	for _, p := range installed {
		byName[p.Name] = append(byName[p.Name], p)
	}
	isNew := func(offer rpm.Package) bool {
		return !slices.ContainsFunc(byName[offer.Name], func(p rpm.Package) bool { return p.Succeeds(offer) && p.Compare(offer.EVR) >= 0 })
	}
	return c.gather(func(r *solv.Repository) (better []rpm.Package) {
		for _, old := range some {
			upgrades := rpm.Filter(r.Named(old.Name), old.Succeeds)
			better = append(better, rpm.Filter(append(upgrades, r.Obsoleting(old)...), isNew)...)
		}
		return better
	})
}

// advises reports whether an advisory of one of the types may concern one of the offers.
func (c *catalog) advises(types []string, offers, installed []rpm.Package) bool {
	names := map[string]bool{}
	for _, p := range offers {
		names[p.Name] = true
	}
	isDue := func(mended rpm.Package) bool {
		return names[mended.Name] &&
			!slices.ContainsFunc(installed, func(p rpm.Package) bool { return p.Name == mended.Name && p.Compare(mended.EVR) >= 0 })
	}
	for _, r := range c.repos {
		if _, offered := r.find("updateinfo"); !offered {
			continue
		}
		updates, err := r.readSolv(c.cache, "-updateinfo.solvx")
		if err != nil || slices.ContainsFunc(updates.Advisories, func(a solv.Advisory) bool {
			return slices.Contains(types, a.Type) && slices.ContainsFunc(a.Packages, isDue)
		}) {
			return true
		}
	}
	return false
}
