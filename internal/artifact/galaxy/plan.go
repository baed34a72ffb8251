package galaxy

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"muster/internal/artifact/galaxy/hub"
	"muster/internal/artifact/galaxy/solve"
	"muster/internal/artifact/galaxy/source"
	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/store"
	"muster/internal/artifact/web"
	"muster/internal/base/diag"
	"muster/internal/project/requirements"
)

// planner offers the solver the versions of collections: pinned, installed, at a place or on a server.
type planner struct {
	*Client
	// lock may be nil. If it holds, a collection that it pins can be nothing else.
	lock  *lockfile.Lock
	holds bool
	// locker is set when the choices are to be pinned, and not installed.
	locker *locker
	// keeps says whether the installed copy will do, and upgrade that it does only if there is no newer.
	keeps                func(name string) bool
	upgrade, pre, noDeps bool

	wanted     []solve.Demand
	candidates once[candidateKey, *candidate]
	versions   once[versionsKey, []string]
	places     once[place, []*candidate]
	ahead      sync.WaitGroup
}

type versionsKey struct {
	server *hub.Server
	name   string
}

type place struct {
	kind                requirements.Type
	source, ref, subdir string
}

// demands gives each requirement the name of its collection, for which a place may have to be fetched.
func (p *planner) demands(ctx context.Context, wanted []requirements.Collection) (demands []solve.Demand, err error) {
	places := slices.DeleteFunc(slices.Clone(wanted), func(c requirements.Collection) bool { return c.Type == requirements.Galaxy })
	each(ctx, places, func(ctx context.Context, c requirements.Collection) error {
		_, err := p.at(ctx, c)
		return err
	})
	for _, c := range wanted {
		if c.Type == requirements.Galaxy {
			demands = append(demands, solve.Demand{Collection: c})
			continue
		}
		found, err := p.at(ctx, c)
		if err != nil {
			return nil, diag.At(c.Pos, fmt.Errorf("Cannot get the collection: %w", err))
		}
		for _, candidate := range found {
			c.Name = candidate.name
			demands = append(demands, solve.Demand{Collection: c})
		}
	}
	return demands, nil
}

// at returns the collections at a place: those that are pinned from it, or else what it has now.
func (p *planner) at(ctx context.Context, c requirements.Collection) ([]*candidate, error) {
	return p.places.get(place{c.Type, c.Source, c.Ref, c.Subdir}, func() (found []*candidate, err error) {
		var entries []store.Entry
		for _, pin := range Pins(p.lock) {
			if pin.Kind == store.Collection && source.CollectionFits(pin.About, c) {
				entries = append(entries, pin.Stored())
			}
		}
		if p.locker != nil {
			entries, err = p.locker.at(ctx, c, entries)
		} else if entries == nil {
			entries, err = p.Collections(ctx, c)
		}
		for _, e := range entries {
			found = append(found, p.stored(e))
		}
		return found, err
	})
}

// lookAhead asks about the likely choices all at once, since the solver takes one after another.
func (p *planner) lookAhead(ctx context.Context, demands []solve.Demand) {
	for _, d := range demands {
		p.ahead.Go(func() {
			// What the user asked for may name another source, and then no other server is to hear of it.
			asked := slices.DeleteFunc(slices.Clone(p.wanted), func(w solve.Demand) bool { return w.Name != d.Name })
			for c, err := range p.offers(ctx, append(asked, d)) {
				if err == nil {
					c.warming.Do(func() { _, _ = c.Needs(ctx) }) // the solver meets the error, if it matters
				}
				break
			}
		})
	}
}

func (p *planner) offers(ctx context.Context, demands []solve.Demand) iter.Seq2[*candidate, error] {
	name := demands[0].Name
	allowed := func(version string) bool {
		return !slices.ContainsFunc(demands, func(d solve.Demand) bool { return !d.Range.Allows(version) })
	}
	return func(yield func(*candidate, error) bool) {
		offer := func(c *candidate) (more bool) { return !allowed(c.version) || yield(c, nil) }
		pin, pinned := pinOf(p.lock, store.Collection, name)
		if at := slices.IndexFunc(demands, func(d solve.Demand) bool { return d.Type != requirements.Galaxy }); at >= 0 {
			found, _ := p.at(ctx, demands[at].Collection) // it has been fetched for the name
			if c := found[slices.IndexFunc(found, func(c *candidate) bool { return c.name == name })]; c.pinned || !pinned || !p.holds {
				offer(c)
			}
			return
		}
		if pinned && p.stillFrom(pin, demands) && !offer(p.stored(pin)) || pinned && p.holds {
			return
		}
		var installed *candidate
		if p.keeps(name) && !pinned {
			installed = p.installed(name)
		}
		if installed != nil && !p.upgrade {
			if !offer(installed) {
				return
			}
			installed = nil
		}
		published, err := p.onServers(ctx, demands)
		if err != nil {
			yield(nil, err)
			return
		}
		if installed != nil {
			published = append([]*candidate{installed}, published...)
		}
		slices.SortStableFunc(published, func(a, b *candidate) int { return requirements.Compare(b.version, a.version) })
		for _, c := range published {
			if !offer(c) {
				return
			}
		}
	}
}

// stillFrom reports whether the requirements would take a collection from where its pin did.
func (p *planner) stillFrom(pin store.Entry, demands []solve.Demand) bool {
	switch wanted := demands[0]; pin.About.Via {
	case source.Installed:
		return true
	case string(requirements.Galaxy):
		return !web.IsWeb(wanted.Source) || p.Server(wanted.Source).Is(pin.About.From)
	}
	return p.holds
}

// onServers returns the versions that all the servers have, each from the first that has it. Pre-releases are among them
// if they are asked for, or if there is nothing else.
func (p *planner) onServers(ctx context.Context, demands []solve.Demand) (found []*candidate, err error) {
	if p.Offline {
		return nil, nil
	}
	name, servers := demands[0].Name, p.Servers
	if at := slices.IndexFunc(demands, func(d solve.Demand) bool { return d.Source != "" }); at >= 0 {
		servers = []*hub.Server{p.Server(demands[at].Source)}
	}
	var failures []error
	for _, server := range servers {
		versions, err := p.versions.get(versionsKey{server, name}, func() ([]string, error) { return server.Versions(ctx, name) })
		if err != nil {
			failures = append(failures, err)
			continue
		}
		for _, version := range versions {
			if !slices.ContainsFunc(found, func(c *candidate) bool { return c.version == version }) {
				found = append(found, p.candidate(candidateKey{name: name, version: version, server: server}, store.Entry{}, false))
			}
		}
	}
	if len(failures) > 0 && len(found) == 0 {
		return nil, diag.At(demands[0].Pos, fmt.Errorf("Cannot look up the collection %s: %w", name, errors.Join(failures...)))
	}
	for _, err := range failures {
		if ctx.Err() == nil {
			p.Warn.Warnf(diag.Pos{}, "Skipping a Galaxy server: %v", err)
		}
	}
	if p.pre || !slices.ContainsFunc(found, func(c *candidate) bool { return !requirements.IsPrerelease(c.version) }) {
		return found, nil
	}
	return slices.DeleteFunc(found, func(c *candidate) bool {
		return requirements.IsPrerelease(c.version) && !slices.ContainsFunc(demands, func(d solve.Demand) bool { return d.Range.Exact() == c.version })
	}), nil
}

// choose solves, and explains a conflict.
func (p *planner) choose(ctx context.Context, wanted []solve.Demand) (chosen []*candidate, err error) {
	p.wanted = wanted
	p.lookAhead(ctx, wanted)
	choices, err := solve.Solve(ctx, p.offers, wanted)
	for _, choice := range choices {
		chosen = append(chosen, choice.Candidate)
	}
	conflict, ok := errors.AsType[*solve.Conflict](err)
	if !ok {
		return chosen, err
	}
	failure := diag.Errorf(conflict.Pos, "%w", conflict)
	if pin, pinned := pinOf(p.lock, store.Collection, conflict.Name); pinned && p.holds {
		return nil, failure.WithHelp("%s pins %s. Run `muster lock` to pin what the requirements ask for now, or install with --no-lock.", p.lock.Path, describe(pin))
	}
	return nil, failure.WithHelp("%s", p.available(conflict.Name))
}

// available says what the servers were seen to have.
func (p *planner) available(name string) string {
	var versions []string
	for key, result := range p.versions.results.Range {
		if key.(versionsKey).name == name {
			listed, _ := result.(func() ([]string, error))()
			versions = append(versions, listed...)
		}
	}
	slices.SortFunc(versions, requirements.Compare)
	switch {
	case p.Offline:
		return "No server was asked, so only what is installed or given as a file can be used."
	case len(versions) == 0:
		return "No server was seen to have it. Check its name, and the servers in --server or server_list."
	}
	return fmt.Sprintf("Its versions go from %s to %s; a pre-release needs --pre, or its exact version. Widen one of the ranges.", versions[0], versions[len(versions)-1])
}

// start returns the context for the planner's work, and a function that ends the look-ups which are still under way.
func (p *planner) start(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	return ctx, func() {
		cancel()
		p.ahead.Wait()
	}
}
