package engine

import (
	"slices"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/run/event"
)

// handlerIndex remembers which handlers a notification reaches, until an included role brings more.
type handlerIndex struct {
	groups  int
	reached map[string][]*playbook.Task
	names   map[*playbook.Task]string
}

// handlersFor returns the last handler of that name, and all that listen to it.
func (b *batch) handlersFor(notification string) []*playbook.Task {
	groups, index := b.play.Roles().Handlers, &b.handlers
	if index.reached == nil || index.groups != len(groups) {
		index.groups, index.reached = len(groups), map[string][]*playbook.Task{}
	}
	if known, ok := index.reached[notification]; ok {
		return known
	}
	var reached []*playbook.Task
	named, listening := false, map[string]bool{}
	for _, group := range slices.Backward(groups) {
		for _, handler := range group {
			name := b.handlerName(handler)
			byName := !named && name != "" && slices.Contains(handler.Aliases(name), notification)
			byTopic := slices.Contains(handler.Listen, notification) && !listening[name]
			if byName || byTopic {
				reached = append(reached, handler)
			}
			named = named || byName
			if byTopic && name != "" {
				listening[name] = true
			}
		}
	}
	index.reached[notification] = reached
	return reached
}

// handlerName renders a handler's name, which is the same for all hosts and so cannot use their variables.
func (b *batch) handlerName(handler *playbook.Task) string {
	if name, ok := b.handlers.names[handler]; ok {
		return name
	}
	var name value.Value
	eval, err := b.evaluator(handler, nil)
	if err == nil {
		name, err = eval.Resolve(handler.Name)
	}
	if err != nil {
		if len(handler.Listen) == 0 {
			b.warnf(handler.Pos, "Handler '%s' is unusable because it has no listen topics and the name could not be templated "+
				"(host-specific variables are not supported in handler names). The error: %v", handler.Name.S, err)
		}
		name = value.String("")
	}
	if b.handlers.names == nil {
		b.handlers.names = map[*playbook.Task]string{}
	}
	b.handlers.names[handler] = value.Text(name)
	return value.Text(name)
}

// notify records notifications. They are matched to handlers at the next flush, or at once during one.
func (r *round) notify(h *host, notifications []string) error {
	for _, notification := range notifications {
		switch {
		case len(r.handlersFor(notification)) == 0:
			if err := r.missingHandler(notification); err != nil {
				return err
			}
		case r.frame.flushing:
			r.makeDue(h, notification)
		case !slices.Contains(h.notifications, notification):
			h.notifications = append(h.notifications, notification)
			r.Bus.Emit(event.Message{Verbosity: 2, Text: "Notification for handler " + notification + " has been saved."})
		}
	}
	return nil
}

func (r *round) missingHandler(notification string) error {
	var known []string
	for _, handler := range slices.Concat(r.play.Roles().Handlers...) {
		known = append(append(known, r.handlerName(handler)), handler.Listen...)
	}
	err := diag.Errorf(r.task.Setting(playbook.Notify).Pos,
		"The requested handler '%s' was not found in either the main handlers list nor in the listening handlers list", notification)
	err.Help = diag.DidYouMean(notification, known)
	if r.Config.ErrorOnMissingHandler {
		return err
	}
	r.Bus.Warn(diag.Warning{Pos: err.Pos, Msg: err.Error(), Help: err.Help})
	return nil
}

func (b *batch) makeDue(h *host, notification string) {
	if h.dueHandlers == nil {
		h.dueHandlers = map[*playbook.Task]bool{}
	}
	for _, handler := range b.handlersFor(notification) {
		if !h.dueHandlers[handler] {
			h.dueHandlers[handler] = true
			b.Bus.Emit(event.Notified{Handler: handler.Title(b.handlerName(handler)), Host: h.name})
		}
	}
}

// flush runs the handlers that are due, in the order they were defined.
func (w *walker) flush(f frame, hosts []*host) error {
	for _, h := range hosts {
		for _, notification := range h.notifications {
			w.makeDue(h, notification)
		}
		h.notifications = nil
	}
	if hosts = those(hosts, func(h *host) bool { return len(h.dueHandlers) > 0 }); len(hosts) == 0 {
		return nil
	}
	f.flushing = true
	for _, handler := range slices.Concat(w.play.Roles().Handlers...) {
		due := those(hosts, func(h *host) bool { return h.active() && h.dueHandlers[handler] })
		for _, h := range due {
			delete(h.dueHandlers, handler)
		}
		w.work.setHandler(due, handler)
		if err := w.steps(f, []playbook.Step{handler}, due); err != nil {
			return err
		}
		w.work.setHandler(due, nil)
	}
	return nil
}
