package rehearse

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"muster/internal/artifact/galaxy"
	"muster/internal/artifact/galaxy/source"
	"muster/internal/artifact/lockfile"
	"muster/internal/inspect/preflight"
	"muster/internal/inspect/preflight/check"
	"muster/internal/inspect/preflight/summary"
	"muster/internal/project/requirements"
	"muster/internal/session"
)

// Locking says how a lock file is to change.
type Locking struct {
	Path string
	// Without Playbooks, only the entries that the file has are worked on.
	Playbooks []string
	// Platforms are locked for beside the hosts' own. Update names the references to look at again.
	Platforms, Update []string
	// Prune drops the entries that the playbooks were not seen to use.
	Prune bool
}

// Lock returns the next state of a lock file, and how that differs from the file. It writes nothing.
func Lock(ctx context.Context, s *session.Session, l Locking) (*lockfile.Lock, []lockfile.Change, error) {
	read := lockfile.ReadOrNew
	if len(l.Playbooks)+len(requirements.Paths(s.Config.Absolute(""))) == 0 {
		read = lockfile.Read
	}
	old, err := read(s.Config.Process.Path(l.Path))
	if err != nil {
		return nil, nil, session.Unparsable(err)
	}
	lock, err := l.after(ctx, s, old)
	if err != nil {
		return nil, nil, err
	}
	lock.Conceal(s.Bus.Mask)
	return lock, lock.Changes(old), nil
}

func (l Locking) after(ctx context.Context, s *session.Session, old *lockfile.Lock) (*lockfile.Lock, error) {
	lock, stale, err := old.Without(l.Update)
	if err != nil {
		return nil, err
	}
	pins := s.Unpinned()
	pins.Lock, pins.Adds, pins.Locking = lock, true, true
	client, err := s.Galaxy(pins.Fetching, source.Options{}, l.Playbooks)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	content := &contentLock{Client: client, lock: lock, stale: galaxy.Pins(lock.With(stale...))}
	stale = slices.DeleteFunc(stale, galaxy.IsPin)
	if err := l.pinRequirements(ctx, s, content); err != nil {
		return nil, err
	}
	if len(l.Playbooks) == 0 {
		if err := cmp.Or(content.renewRest(ctx), lock.Resolve(ctx, pins.Fetching, append(stale, old.OnPlatforms(l.Platforms)...))); err != nil || !l.Prune {
			return lock, err
		}
		return content.pruned(), nil
	}
	found, err := l.findEntries(ctx, s, pins, content)
	if err != nil || l.Prune {
		return lock.With(append(found, content.wanted...)...), err
	}
	for _, e := range found {
		lock.Set(e)
	}
	return lock, cmp.Or(content.renewRest(ctx), lock.Resolve(ctx, pins.Fetching, stale))
}

func (l Locking) findEntries(ctx context.Context, s *session.Session, pins session.Pins, content *contentLock) ([]lockfile.Entry, error) {
	runner, err := s.ConnectAround(ctx, l.Playbooks, pins)
	if err != nil {
		return nil, err
	}
	defer runner.Close()
	all := &preflight.Survey{Pinned: true}
	for _, platform := range append([]string{""}, l.Platforms...) {
		found, err := survey(ctx, runner, l.Playbooks, platform)
		if err != nil {
			return nil, err
		}
		all.Foreign = append(all.Foreign, found.Foreign...)
		all.Wants, all.Gaps = append(all.Wants, found.Wants...), append(all.Gaps, found.Gaps...)
		all.Unserved, all.Actions = append(all.Unserved, found.Unserved...), append(all.Actions, found.Actions...)
	}
	if err := content.pinUsed(ctx, runner.UsedOutside(l.Playbooks)); err != nil {
		return nil, err
	}
	options := checkOptions(runner)
	options.Locking = true
	if err := check.Wants(ctx, all.Wants, options); err != nil {
		return nil, err
	}
	report := summary.New(all, false, s.Bus.Mask)
	if problems := strings.TrimSpace(report.Problems()); problems != "" {
		s.Console.Note(problems + "\n")
	}
	if slices.ContainsFunc(all.Wants, (*preflight.Want).EludesLock) {
		return nil, Error{fmt.Errorf("%s is left as it was, since not all that the run needs could be fetched.", l.Path), true}
	}
	if report.Result == summary.Inconclusive {
		s.Console.Note("The run may fetch more than is locked. `muster playbook --record-lock` adds what only a run reveals.")
	}
	noteNeeds(ctx, runner, l.Playbooks, all, report)
	return append(check.Entries(all.Wants, s.Bus.Mask), recordedPackages(pins.Lock, all.Wants, l.Prune)...), nil
}
