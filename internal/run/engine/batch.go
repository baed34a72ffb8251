package engine

import (
	"context"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/vars"
	"muster/internal/run/event"
)

// batch is one pass of a play over some of its hosts: all of them, unless the play has `serial`.
type batch struct {
	settings *Settings
	play     *vars.Play
	event    *event.Play
	address  *event.Address
	roster   *roster
	// independent says that each host has a walker of its own, as under the free strategy.
	independent bool
	// endsPlay is set by end_play.
	endsPlay bool
	// overLimit says that the run ends with this play, as after max_fail_percentage, and abandoned that no task follows.
	overLimit, abandoned bool
	flushes              flushes
}

func (e *Engine) newBatch(play *vars.Play, settings *Settings, address *event.Address, all, members []*host) *batch {
	b := &batch{settings: settings, event: e.describePlay(play, settings, address, members), address: address}
	b.roster = &roster{fleet: e.fleet, all: all, members: members}
	b.play = &vars.Play{Play: play.Fork(), Title: value.String(settings.Name), Prompted: play.Prompted, Hosts: b.roster.list}
	return b
}

func (e *Engine) newWalker(ctx context.Context, b *batch) *walker {
	handlers := newHandlers(ctx, e.env, b.play)
	w := &walker{
		ctx: ctx, env: e.env, loader: e.loader, selection: e.selection, once: e.once, ids: e.ids, resume: e.resume,
		batch: b, roster: b.roster, handlers: handlers, scheduler: newScheduler(e.env.Config, e.limits),
	}
	if e.memory != nil {
		w.pass = e.memory.Begin(e.once, b.play.Dir)
	}
	w.committer = &committer{ctx: ctx, env: e.env, roster: b.roster, handlers: handlers, once: e.once, stats: e.stats, next: w.next, resume: e.resume}
	return w
}

func (e *Engine) runBatch(run context.Context, b *batch) error {
	members := b.roster.members
	e.fleet.lastBatch = nil
	ctx, stop := context.WithCancelCause(run)
	defer stop(nil)
	w := e.newWalker(ctx, b)
	defer w.scheduler.close()
	watcher := &interruptWatcher{bus: e.env.Bus, members: members, scheduler: w.scheduler, handlers: w.handlers, impatient: e.impatient}
	defer watcher.watch(ctx, run)()

	e.announce(b.play, b.event)
	for _, h := range members {
		if err := h.vars.Load(); err != nil {
			return err
		}
	}
	first, found, err := e.selection.firstTask(ctx, b.play)
	if err != nil || !found {
		return err
	}
	chosen, err := strategyOf(e.env.Content, b.settings.strategy)
	if err != nil {
		return diag.At(value.PosOf(b.play.Strategy).Or(b.play.Pos), err)
	}
	blocks := w.outline(first)
	e.fleet.lastBatch = b
	b.roster.begin(blocks)
	defer b.roster.end()
	if e.quiet != nil {
		w.ahead = newLookAhead(e.quiet, e.env.Pool.Effects(), members, chosen == free || chosen == hostPinned)
		defer w.ahead.close()
	}
	w.haltAgain()
	if w.debugs = chosen == debug; chosen == linear || chosen == debug {
		w.order.AddSteps(blocks)
		err = w.walk(members)
	} else {
		w.walkEach(chosen == hostPinned, stop)
		err = context.Cause(ctx)
	}
	w.leaveBatch(err != nil || b.abandoned)
	if err == nil {
		w.endPass()
	}
	return err
}
