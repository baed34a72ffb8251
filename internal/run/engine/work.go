package engine

import (
	"sync"

	"muster/internal/connect/remote/turn"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/engine/executor"
)

// workInHand is what an interrupt has to know of a batch while its hosts work.
type workInHand struct {
	mu    sync.Mutex
	turns map[*turn.Turn]hostAtTask
	// notifications are those of results that have not been committed yet.
	notifications map[*vars.Host][]string
	// handlers holds the one that a host has been given and has not finished.
	handlers map[*vars.Host]*playbook.Task
}

type hostAtTask struct {
	host *vars.Host
	task string
}

func newWorkInHand() *workInHand {
	return &workInHand{turns: map[*turn.Turn]hostAtTask{}, notifications: map[*vars.Host][]string{}, handlers: map[*vars.Host]*playbook.Task{}}
}

func (w *workInHand) begin(t *turn.Turn, h *vars.Host, task string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.turns[t] = hostAtTask{h, task}
}

func (w *workInHand) end(t *turn.Turn, h *vars.Host, task *playbook.Task, finished bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if delete(w.turns, t); finished && w.handlers[h] == task {
		delete(w.handlers, h)
	}
}

func (w *workInHand) notify(h *vars.Host, notifications []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.notifications[h] = append(w.notifications[h], notifications...)
}

// committing says that the results of these executions are now the walker's.
func (w *workInHand) committing(executions []*executor.Execution) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, x := range executions {
		delete(w.notifications, x.Host)
	}
}

// setHandler takes nil for hosts that are done with theirs.
func (w *workInHand) setHandler(hosts []*host, handler *playbook.Task) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, h := range hosts {
		w.handlers[h.vars] = handler
	}
}
