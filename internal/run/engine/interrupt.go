package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/connect/remote/turn"
	"muster/internal/project/vars"
	"muster/internal/run/event"
)

// interruptWatcher lets what the hosts of a batch have begun come to an end, and says what is left undone.
type interruptWatcher struct {
	bus       *event.Bus
	members   []*host
	scheduler *scheduler
	handlers  *handlers
	impatient <-chan struct{}
}

// watch winds the batch down when its context ends, and reports on that if run has ended too.
// The caller calls ended when no host works any more.
func (w *interruptWatcher) watch(batch, run context.Context) (ended func()) {
	over, watched := make(chan struct{}), make(chan string, 1)
	stopWatching := context.AfterFunc(batch, func() {
		var due string
		defer func() { watched <- due }()
		midTask := w.each((*turn.Turn).Interrupt)
		if run.Err() != nil {
			due = w.reportInterrupt(midTask)
		}
		select {
		case <-over:
		case <-w.impatient:
			w.warnOf("Left to finish by themselves", w.each((*turn.Turn).Abandon), "")
		}
	})
	return func() {
		close(over)
		reported := ""
		if !stopWatching() {
			reported = <-watched
		}
		if run.Err() == nil {
			return
		}
		if due := w.dueHandlers(); due != reported {
			w.warnOf(dueHandlersTitle, due, dueHandlersHelp)
		}
	}
}

const (
	dueHandlersTitle = "Handlers that were notified and have not run"
	dueHandlersHelp  = "A resumed run runs them. A new one notifies them only if their tasks change something again."
)

// reportInterrupt returns the handlers that it has named.
func (w *interruptWatcher) reportInterrupt(midTask string) (due string) {
	w.warnOf("Interrupted: nothing new is started. In mid-task", midTask,
		"What the hosts have begun will finish. Interrupt again to leave without waiting for that.")
	due = w.dueHandlers()
	w.warnOf(dueHandlersTitle, due, dueHandlersHelp)
	return due
}

func (w *interruptWatcher) warnOf(title, list, help string) {
	if list != "" {
		w.bus.Warn(diag.Warning{Msg: title + ": " + list + ".", Help: help})
		w.bus.Flush()
	}
}

// each does something to every turn, and lists those that were under way.
func (w *interruptWatcher) each(do func(*turn.Turn)) string {
	w.scheduler.work.mu.Lock()
	defer w.scheduler.work.mu.Unlock()
	tasks := map[*vars.Host][]string{}
	for t, at := range w.scheduler.work.turns {
		if t.UnderWay() {
			tasks[at.host] = []string{at.task}
		}
		do(t)
	}
	return w.listByName(tasks)
}

func (w *interruptWatcher) dueHandlers() string {
	w.scheduler.walking.Lock()
	defer w.scheduler.walking.Unlock()
	w.scheduler.work.mu.Lock()
	defer w.scheduler.work.mu.Unlock()
	names := map[*vars.Host][]string{}
	for _, h := range w.members {
		work := w.scheduler.work
		for _, handler := range append(w.handlers.pending(h.vars, work.notifications[h.vars]), work.handlers[h.vars]) {
			if handler != nil {
				names[h.vars] = append(names[h.vars], w.handlers.title(handler))
			}
		}
	}
	return w.listByName(names)
}

// listByName gives each name once, with its hosts in their order: 'a' on h1, h2; 'b' on h2.
func (w *interruptWatcher) listByName(names map[*vars.Host][]string) string {
	hosts := map[string][]string{}
	for _, h := range w.members {
		for _, name := range names[h.vars] {
			hosts[name] = append(hosts[name], h.name)
		}
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		parts = append(parts, fmt.Sprintf("'%s' on %s", name, strings.Join(slices.Compact(hosts[name]), ", ")))
	}
	return strings.Join(parts, "; ")
}
