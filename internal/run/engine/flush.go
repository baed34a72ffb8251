package engine

import (
	"slices"

	"muster/internal/project/playbook"
	"muster/internal/run/engine/runonce"
)

// flushes is what the flushes of a batch share, for as long as the play has the same handlers.
type flushes struct {
	groups int
	stops  []*stop
	// frames are those of the handlers, for each task that flushes.
	frames map[*stop]*frame
}

// handlerStops returns the handlers in the order in which they run.
func (w *walker) handlerStops() []*stop {
	f := &w.batch.flushes
	if groups := len(w.batch.play.Roles().Handlers); f.frames == nil || f.groups != groups {
		f.groups, f.frames = groups, map[*stop]*frame{}
		// Roles add theirs at the end.
		for _, t := range w.handlers.all()[len(f.stops):] {
			f.stops = append(f.stops, w.newStop(nil, t, handler))
		}
	}
	return f.stops
}

// flush has a host run the handlers that are due, before it goes on from the task that asks for that.
func (w *walker) flush(h *host, from *stop) {
	stops := w.handlerStops()
	f := w.batch.flushes.frames[from]
	if f == nil {
		f = from.frame.inner()
		f.handling, f.addresses = true, newAddresses(from.frame.addresses.of(from.task), slices.Values(w.handlers.all()))
		f.way = runonce.Way{Flush: from.task}
		w.batch.flushes.frames[from] = f
	}
	w.handlers.startFlush(h.vars)
	h.at.flush = f
	h.steer().Flush(stops)
}

// beginHandler takes a handler off the lists of its hosts, or of all hosts if one runs it for all.
func (w *walker) beginHandler(t *playbook.Task, hosts []*host, once bool) {
	w.scheduler.work.setHandler(hosts, t)
	if once {
		hosts = w.roster.members
	}
	if w.resume != nil {
		w.resume.BeginHandler(namesOf(hosts), t, w.handlers.keptTitle(t), once)
	}
	for _, h := range hosts {
		w.handlers.take(h.vars, t)
		h.at.lookedAhead = false
	}
}

// endHandler is for after a handler, or a task that one has included.
func (w *walker) endHandler(hosts []*host) {
	done := those(hosts, func(h *host) bool {
		next := w.next(h)
		return h.unreachable || next == nil || next.kind != includedHandler
	})
	if w.scheduler.work.setHandler(done, nil); w.resume != nil {
		w.resume.EndHandler(namesOf(those(done, func(h *host) bool { return !h.unreachable && !h.at.diverted && !w.resume.IsHalted(h.name) })))
	}
}
