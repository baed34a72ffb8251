package rehearse

import (
	"context"
	"slices"

	"muster/internal/artifact/galaxy"
	"muster/internal/artifact/galaxy/source"
	"muster/internal/artifact/lockfile"
	"muster/internal/base/diag"
	"muster/internal/session"
)

// contentLock is the part of `muster lock` that is about roles and collections.
type contentLock struct {
	*galaxy.Client
	lock *lockfile.Lock
	// stale are the pins to look at again, and wanted those that the requirements and the playbooks have been seen to need.
	stale, wanted []lockfile.Entry
}

// pinRequirements comes before the playbooks are read, since they are to be walked with what it pins.
func (l Locking) pinRequirements(ctx context.Context, s *session.Session, c *contentLock) error {
	list, err := s.Requirements(l.Playbooks)
	if err != nil {
		return session.Unparsable(err)
	}
	if len(l.Playbooks) == 0 {
		c.Finder.AddPlaybookDir(s.Config.Absolute(""))
	}
	how := galaxy.Locking{Lock: c.lock, Stale: c.stale, Renew: slices.Contains(l.Update, lockfile.Everything)}
	if c.wanted, err = c.Pin(ctx, list, how); err != nil {
		return err
	}
	if c.Differing(ctx, c.lock.With(c.wanted...), true) == nil {
		return nil
	}
	s.Console.Note("Not all that is pinned is installed. `muster galaxy install` installs it.")
	if len(l.Playbooks) == 0 {
		return nil
	}
	return s.Carry(ctx, s.Unpinned().Fetching, c.wanted, l.Playbooks)
}

func (c *contentLock) pinUsed(ctx context.Context, used []galaxy.Outside) error {
	pins, err := c.LockUsed(ctx, c.lock, used)
	c.wanted = append(c.wanted, pins...)
	return err
}

// renewRest pins the stale entries that nothing has asked for as they are installed. One that is not keeps its pin.
func (c *contentLock) renewRest(ctx context.Context) error {
	var installed []galaxy.Outside
	for _, e := range c.stale {
		if _, renewed := c.lock.Find(e.Ref); renewed {
			continue
		} else if dir := source.Locate(c.Finder, e.Ref); dir != "" {
			installed = append(installed, galaxy.Outside{Ref: e.Ref, Dir: dir})
		} else {
			c.Warn.Warnf(diag.Pos{}, "The %s %s keeps its pin, since it is neither in the requirements nor installed.", e.Kind, e.Reference)
			c.lock.Set(e)
		}
	}
	return c.pinUsed(ctx, installed)
}

// pruned returns the lock without the pins that the requirements no longer lead to. With no playbook to walk,
// it cannot be told whether a copy of installed content is in use, so that stays.
func (c *contentLock) pruned() *lockfile.Lock {
	return c.lock.With(slices.DeleteFunc(c.lock.Entries(), func(e lockfile.Entry) bool {
		return galaxy.IsPin(e) && e.About.Via != source.Installed && !slices.Contains(c.wanted, e)
	})...)
}
