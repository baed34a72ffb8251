package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"muster/internal/base/diag"
	"muster/internal/connect/remote/turn"
	"muster/internal/project/playbook"
)

// workInHand is what an interrupt has to know of a batch while its hosts work.
type workInHand struct {
	mu    sync.Mutex
	turns map[*turn.Turn]hostAtTask
	// notifications are those of results that have not been committed yet.
	notifications map[*host][]string
	// handlers holds the one that a host has been given and has not finished.
	handlers map[*host]*playbook.Task
}

type hostAtTask struct {
	host *host
	task string
}

func newWorkInHand() *workInHand {
	return &workInHand{turns: map[*turn.Turn]hostAtTask{}, notifications: map[*host][]string{}, handlers: map[*host]*playbook.Task{}}
}

func (w *workInHand) begin(t *turn.Turn, h *host, task string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.turns[t] = hostAtTask{h, task}
}

func (w *workInHand) end(t *turn.Turn, h *host, task *playbook.Task, finished bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if delete(w.turns, t); finished && w.handlers[h] == task {
		delete(w.handlers, h)
	}
}

func (w *workInHand) notify(h *host, notifications []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.notifications[h] = append(w.notifications[h], notifications...)
}

// committing says that the results of these executions are now the coordinator's.
func (w *workInHand) committing(executions []*execution) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, x := range executions {
		delete(w.notifications, x.host)
	}
}

// setHandler takes nil for hosts that are done with theirs.
func (w *workInHand) setHandler(hosts []*host, handler *playbook.Task) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, h := range hosts {
		w.handlers[h] = handler
	}
}

// watch winds the batch down when its context ends, and reports on that if run has ended too.
// The caller calls ended when no host works any more.
func (b *batch) watch(run context.Context) (ended func()) {
	over, watched := make(chan struct{}), make(chan string, 1)
	stopWatching := context.AfterFunc(b.ctx, func() {
		var due string
		defer func() { watched <- due }()
		midTask := b.each((*turn.Turn).Interrupt)
		if run.Err() != nil && b.rehearsal == nil {
			due = b.reportInterrupt(midTask)
		}
		select {
		case <-over:
		case <-b.Impatient:
			b.warnOf("Left to finish by themselves", b.each((*turn.Turn).Abandon), "")
		}
	})
	return func() {
		close(over)
		reported := ""
		if !stopWatching() {
			reported = <-watched
		}
		if run.Err() == nil || b.rehearsal != nil {
			return
		}
		if due := b.dueHandlers(); due != reported {
			b.warnOf(dueHandlersTitle, due, dueHandlersHelp)
		}
	}
}

const (
	dueHandlersTitle = "Handlers that were notified and have not run"
	dueHandlersHelp  = "The next run notifies them only if their tasks change something again."
)

// reportInterrupt returns the handlers that it has named.
func (b *batch) reportInterrupt(midTask string) (due string) {
	b.warnOf("Interrupted: nothing new is started. In mid-task", midTask,
		"What the hosts have begun will finish. Interrupt again to leave without waiting for that.")
	due = b.dueHandlers()
	b.warnOf(dueHandlersTitle, due, dueHandlersHelp)
	return due
}

func (b *batch) warnOf(title, list, help string) {
	if list != "" {
		b.Bus.Warn(diag.Warning{Msg: title + ": " + list + ".", Help: help})
		b.Bus.Flush()
	}
}

// each does something to every turn, and lists those that were under way.
func (b *batch) each(do func(*turn.Turn)) string {
	b.work.mu.Lock()
	defer b.work.mu.Unlock()
	tasks := map[*host][]string{}
	for t, at := range b.work.turns {
		if t.UnderWay() {
			tasks[at.host] = []string{at.task}
		}
		do(t)
	}
	return b.listByName(tasks)
}

func (b *batch) dueHandlers() string {
	b.coordinating.Lock()
	defer b.coordinating.Unlock()
	b.work.mu.Lock()
	defer b.work.mu.Unlock()
	names := map[*host][]string{}
	for _, h := range b.members {
		due := append(slices.Collect(maps.Keys(h.dueHandlers)), b.work.handlers[h])
		for _, notification := range slices.Concat(h.notifications, b.work.notifications[h]) {
			due = append(due, b.handlersFor(notification)...)
		}
		for _, handler := range due {
			if handler != nil {
				names[h] = append(names[h], handler.Title(b.handlerName(handler)))
			}
		}
	}
	return b.listByName(names)
}

// listByName gives each name once, with its hosts in their order: 'a' on h1, h2; 'b' on h2.
func (b *batch) listByName(names map[*host][]string) string {
	hosts := map[string][]string{}
	for _, h := range b.members {
		for _, name := range names[h] {
			hosts[name] = append(hosts[name], h.name)
		}
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		parts = append(parts, fmt.Sprintf("'%s' on %s", name, strings.Join(slices.Compact(hosts[name]), ", ")))
	}
	return strings.Join(parts, "; ")
}
