package galaxy

import (
	"context"
	"fmt"
	"sync"

	"muster/internal/artifact/galaxy/hub"
	"muster/internal/artifact/galaxy/solve"
	"muster/internal/artifact/galaxy/source"
	"muster/internal/artifact/galaxy/tree"
	"muster/internal/artifact/store"
	"muster/internal/base/value"
	"muster/internal/project/requirements"
)

type candidateKey struct {
	name, version, dir, digest string
	server                     *hub.Server
}

// candidate has an archive, or is installed, or is on a server. One that is pinned may be installed too.
type candidate struct {
	candidateKey
	planner *planner
	entry   store.Entry
	pinned  bool

	release once[bool, *hub.Release]
	needs   once[bool, []solve.Demand]
	warming sync.Once
}

func (c *candidate) Version() string { return c.version }
func (c *candidate) String() string  { return c.name + ":" + c.version }

func (p *planner) candidate(key candidateKey, entry store.Entry, pinned bool) *candidate {
	c, _ := p.candidates.get(key, func() (*candidate, error) {
		c := &candidate{candidateKey: key, planner: p, entry: entry, pinned: pinned}
		if pinned {
			if dir := source.Locate(p.Finder, entry.Ref); isAt(entry, dir) {
				c.dir = dir
			}
		}
		return c, nil
	})
	return c
}

func (p *planner) stored(e store.Entry) *candidate {
	pin, pinned := pinOf(p.lock, store.Collection, e.Reference)
	if pinned = pinned && pin.Digest == e.Digest; pinned {
		e = pin
	}
	return p.candidate(candidateKey{name: e.Reference, version: e.About.Version, digest: e.Digest}, e, pinned)
}

func (p *planner) installed(name string) *candidate {
	dir, found := p.Finder.CollectionDir(name)
	if !found {
		return nil
	}
	return p.candidate(candidateKey{name: name, version: collectionVersion(dir), dir: dir}, store.Entry{}, false)
}

func (c *candidate) published(ctx context.Context) (*hub.Release, error) {
	return c.release.get(true, func() (*hub.Release, error) { return c.server.Release(ctx, c.name, c.version) })
}

// fetch brings the archive into the store.
func (c *candidate) fetch(ctx context.Context) (store.Entry, error) {
	if c.pinned {
		return c.planner.Pinned(ctx, c.entry)
	} else if c.server == nil {
		return c.entry, nil
	}
	release, err := c.published(ctx)
	if err != nil {
		return store.Entry{}, err
	}
	return c.planner.Published(ctx, release)
}

func (c *candidate) dependencies(ctx context.Context) (*value.Dict, error) {
	switch {
	case c.dir != "":
		info, _ := tree.ReadInfo(c.dir) // one that does not describe itself has none
		return info.Dependencies, nil
	case c.server != nil:
		release, err := c.published(ctx)
		if err != nil {
			return nil, err
		}
		return release.Dependencies, nil
	}
	e, err := c.fetch(ctx)
	if err != nil {
		return nil, err
	}
	info, err := c.planner.Info(ctx, e)
	return info.Dependencies, err
}

// Needs returns the candidate's dependencies, and starts to look them up.
func (c *candidate) Needs(ctx context.Context) ([]solve.Demand, error) {
	p := c.planner
	if p.noDeps {
		return nil, nil
	}
	return c.needs.get(true, func() ([]solve.Demand, error) {
		listed, err := c.dependencies(ctx)
		if err != nil {
			return nil, err
		}
		var needs []requirements.Collection
		for _, name := range listed.Names() {
			need, err := requirements.NewCollection(name, listed.Text(name), p.Config.Absolute(""))
			if err != nil {
				return nil, fmt.Errorf("%s has a dependency that cannot be read: %w", c, err)
			}
			needs = append(needs, need)
		}
		demands, err := p.demands(ctx, needs)
		p.lookAhead(ctx, demands)
		return demands, err
	})
}
