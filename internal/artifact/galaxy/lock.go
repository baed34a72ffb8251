package galaxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"muster/internal/artifact/galaxy/solve"
	"muster/internal/artifact/galaxy/source"
	"muster/internal/artifact/galaxy/tree"
	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/store"
	"muster/internal/base/diag"
	"muster/internal/project/config"
	"muster/internal/project/requirements"
)

// Locking says how the pins of a project's requirements are to change.
type Locking struct {
	Lock *lockfile.Lock
	// Stale are pins that have been taken out of the lock, to be looked at again. Renew passes over all that is installed.
	Stale []lockfile.Entry
	Renew bool
	// Recording says that a run has used what is installed, so that is pinned even if the requirements ask for more.
	Recording bool
}

type locker struct {
	*Client
	Locking
}

// Pin pins the requirements and their dependencies, and returns those pins. Each keeps its pin if that still fits.
// Otherwise it is pinned as it is installed, or else at the newest version.
func (c *Client) Pin(ctx context.Context, list requirements.List, how Locking) (pins []lockfile.Entry, err error) {
	l := &locker{c, how}
	c.Learn(list)
	err = c.throughRoles(ctx, list.Roles, l.role, func(job *roleJob, err error) error {
		if err != nil {
			return diag.At(job.where(), fmt.Errorf("%s cannot be locked: %w", job.title(), err))
		} else if job.entry.Digest != "" {
			pins = append(pins, lockfile.EntryOf(job.entry))
		}
		return nil
	})
	if err == nil {
		var more []lockfile.Entry
		more, err = l.collections(ctx, list.Collections)
		pins = append(pins, more...)
	}
	for _, pin := range pins {
		how.Lock.Set(pin)
	}
	return pins, err
}

// keeps reports whether the installed copy decides what is pinned.
func (l *locker) keeps(kind store.Kind, name string) bool {
	_, pinned := pinOf(l.Lock, kind, name)
	return !l.Renew && !pinned && !slices.ContainsFunc(l.Stale, func(e lockfile.Entry) bool { return e.Kind == kind && e.Reference == name })
}

func (l *locker) role(ctx context.Context, job *roleJob) (err error) {
	if err := job.Check(); err != nil {
		return err
	}
	ref := store.Ref{Kind: store.Role, Reference: job.Name}
	found, _ := l.Finder.FindRole(job.Name, nil, nil)
	dir := found.Path
	version, noted := roleVersion(dir)
	switch pin, pinned := pinOf(l.Lock, store.Role, job.Name); {
	case pinned && (job.fits(pin) || l.Recording):
		job.entry = pin
	case job.by != "" && dir != "" && !noted:
		return nil // it is the project's own or a collection's, or is pinned when it is seen in use
	case dir != "" && l.keeps(store.Role, job.Name) && (l.Recording || !noted || job.Version == "" || job.Version == version):
		copied := store.Entry{Ref: ref, About: store.About{Name: job.Name, Version: version}}
		job.entry, err = l.asInstalled(ctx, copied, dir, func(about store.About) bool { return source.RoleFits(about, job.Role) }, func() (store.Entry, error) {
			role := job.Role
			role.Version = cmp.Or(role.Version, version)
			return l.Role(ctx, role)
		})
	default:
		job.entry, err = l.Role(ctx, job.Role)
	}
	readNeeds := func(dir string) (err error) {
		job.needs, err = requirements.OfRole(dir)
		return err
	}
	if err != nil || isAt(job.entry, dir) {
		return cmp.Or(err, readNeeds(dir))
	}
	if job.entry, err = l.Pinned(ctx, job.entry); err != nil {
		return err
	}
	job.entry, err = l.examine(ctx, job.entry, readNeeds)
	return err
}

// examine gives an entry the digest of its files, and lists it in the store.
func (c *Client) examine(ctx context.Context, e store.Entry, look func(dir string) error) (store.Entry, error) {
	e, err := c.Examine(ctx, e, look)
	if err != nil {
		return e, err
	}
	return e, c.Remember(e)
}

// asInstalled returns the archive that an installed folder came from: one that the store remembers, or the one that
// fetch gives. If neither has the same files, the folder itself is stored, as copied.
func (c *Client) asInstalled(ctx context.Context, copied store.Entry, dir string, fits func(store.About) bool, fetch func() (store.Entry, error)) (store.Entry, error) {
	digest, err := tree.Digest(dir, config.CacheDir())
	if err != nil {
		return copied, err
	}
	same := func(e store.Entry) bool {
		return e.About.Content == digest && e.About.Version == copied.About.Version && e.About.Via != source.Installed
	}
	if e, found := c.Remembered(copied.Ref, func(e store.Entry) bool { return same(e) && fits(e.About) }); found {
		return store.Entry{Ref: e.Ref, Digest: e.Digest, About: e.About}, nil
	}
	e, err := fetch()
	if err == nil {
		e, err = c.examine(ctx, e, nil)
	}
	if err == nil && e.About.Content == digest {
		return e, nil
	} else if ctx.Err() != nil {
		return e, context.Cause(ctx)
	}
	c.Warn.Report(diag.Warning{
		Msg:  fmt.Sprintf("The %s %s is pinned as it is in %s, since %v.", copied.Kind, copied.Reference, dir, cmp.Or(err, errors.New("its source has other files"))),
		Help: fmt.Sprintf("Only a bundle can take that copy to another machine. To pin a source, have it in requirements.yml and run `muster lock --update %s`.", copied.Reference),
	})
	copied.About.Content = digest
	if copied, err = c.Copy(copied, dir); err != nil {
		return copied, err
	}
	return copied, c.Remember(copied)
}

func copyOf(name, dir string) store.Entry {
	return store.Entry{Ref: store.Ref{Kind: store.Collection, Reference: name}, About: store.About{Name: name, Version: collectionVersion(dir)}}
}

func (l *locker) collections(ctx context.Context, list []requirements.Collection) ([]lockfile.Entry, error) {
	p := &planner{Client: l.Client, lock: l.Lock, holds: l.Recording, locker: l}
	p.keeps = func(name string) bool { return l.keeps(store.Collection, name) }
	ctx, stop := p.start(ctx)
	defer stop()
	wanted, err := p.demands(ctx, list)
	if err != nil {
		return nil, err
	}
	chosen, err := p.choose(ctx, wanted)
	if err != nil {
		return nil, err
	}
	pins := make([]lockfile.Entry, len(chosen))
	err = errors.Join(each(ctx, chosen, func(ctx context.Context, c *candidate) error {
		e, err := l.collection(ctx, c, wanted)
		if pins[slices.Index(chosen, c)] = lockfile.EntryOf(e); err != nil {
			return fmt.Errorf("The collection %s cannot be locked: %w", c, err)
		}
		return nil
	})...)
	if err != nil {
		return nil, err
	}
	return pins, nil
}

func (l *locker) collection(ctx context.Context, c *candidate, wanted []solve.Demand) (store.Entry, error) {
	if c.entry.About.Content != "" {
		return c.entry, nil
	} else if c.dir == "" {
		e, err := c.fetch(ctx)
		if err != nil {
			return e, err
		}
		return l.examine(ctx, e, nil)
	}
	want := solve.Demand{Collection: requirements.Collection{Name: c.name}}
	if at := slices.IndexFunc(wanted, func(d solve.Demand) bool { return d.Name == c.name }); at >= 0 {
		want = wanted[at]
	}
	fits := func(about store.About) bool {
		return about.Via == string(requirements.Galaxy) && c.planner.stillFrom(store.Entry{About: about}, []solve.Demand{want})
	}
	return l.asInstalled(ctx, copyOf(c.name, c.dir), c.dir, fits, func() (store.Entry, error) { return l.Version(ctx, want.Collection, c.version) })
}

// at returns what is to be pinned from a place, given the pins that came from it.
func (l *locker) at(ctx context.Context, c requirements.Collection, pinned []store.Entry) ([]store.Entry, error) {
	fits := func(about store.About) bool { return source.CollectionFits(about, c) }
	stale := l.Renew || slices.ContainsFunc(l.Stale, func(e lockfile.Entry) bool { return e.Kind == store.Collection && fits(e.About) })
	if pinned != nil && !stale {
		return pinned, nil
	}
	found, err := l.Collections(ctx, c)
	for i, e := range found {
		if at := slices.IndexFunc(pinned, func(pin store.Entry) bool { return pin.Ref == e.Ref }); at >= 0 {
			found[i] = pinned[at]
		} else if dir := source.Locate(l.Finder, e.Ref); dir != "" && l.keeps(e.Kind, e.Reference) && err == nil {
			copied := copyOf(e.Reference, dir)
			copied.About.From, copied.About.GitRef = e.About.From, e.About.GitRef
			found[i], err = l.asInstalled(ctx, copied, dir, fits, func() (store.Entry, error) { return e, nil })
		}
	}
	return found, err
}
