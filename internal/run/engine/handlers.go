package engine

import (
	"context"
	"maps"
	"slices"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/engine/executor"
	"muster/internal/run/event"
)

// handlers knows which handlers of a play each host has notified.
type handlers struct {
	ctx  context.Context
	env  *executor.Env
	play *vars.Play

	// saved are the notifications that wait for the next flush, which matches them to the handlers that are then due.
	saved map[*vars.Host][]string
	due   map[*vars.Host]map[*playbook.Task]bool

	// reached remembers which handlers a notification reaches, as long as the play has this many groups of them.
	reached map[string][]*playbook.Task
	groups  int
	names   map[*playbook.Task]string
	// kept has the names as they may outlive the run.
	kept map[*playbook.Task]string
}

func newHandlers(ctx context.Context, env *executor.Env, play *vars.Play) *handlers {
	return &handlers{
		ctx: ctx, env: env, play: play, saved: map[*vars.Host][]string{}, due: map[*vars.Host]map[*playbook.Task]bool{},
		reached: map[string][]*playbook.Task{}, names: map[*playbook.Task]string{}, kept: map[*playbook.Task]string{},
	}
}

// all returns the handlers in the order in which they run.
func (hs *handlers) all() []*playbook.Task { return slices.Concat(hs.play.Roles().Handlers...) }

// reachedBy returns the last handler of that name, and all that listen to it.
func (hs *handlers) reachedBy(notification string) []*playbook.Task {
	groups := hs.play.Roles().Handlers
	if hs.groups != len(groups) {
		hs.groups = len(groups)
		clear(hs.reached)
	}
	if known, ok := hs.reached[notification]; ok {
		return known
	}
	var reached []*playbook.Task
	named, listening := false, map[string]bool{}
	for _, group := range slices.Backward(groups) {
		for _, handler := range group {
			name := hs.name(handler)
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
	hs.reached[notification] = reached
	return reached
}

// name renders a handler's name, which is the same for all hosts and so cannot use their variables.
func (hs *handlers) name(handler *playbook.Task) string {
	if name, ok := hs.names[handler]; ok {
		return name
	}
	var name value.Value
	eval, err := hs.env.Evaluator(hs.ctx, hs.play, handler, nil)
	if err == nil {
		name, err = eval.Resolve(handler.Name)
	}
	if err != nil {
		if len(handler.Listen) == 0 {
			hs.env.Warnf(handler.Pos, "Handler '%s' is unusable because it has no listen topics and the name could not be templated "+
				"(host-specific variables are not supported in handler names). The error: %v", handler.Name.S, err)
		}
		name = value.String("")
	}
	hs.names[handler], hs.kept[handler] = value.Text(name), value.Text(name)
	if err != nil || eval.Touched().Has(value.Secret) {
		hs.kept[handler] = handler.Name.S
	}
	return value.Text(name)
}

func (hs *handlers) title(handler *playbook.Task) string { return handler.Title(hs.name(handler)) }

// keptTitle is the title as it is written, where rendering it takes a secret.
func (hs *handlers) keptTitle(handler *playbook.Task) string {
	hs.name(handler)
	return hs.env.Bus.Mask(handler.Title(hs.kept[handler]))
}

// notify saves a task's notifications. Those of a handler make others due at once.
func (hs *handlers) notify(step *executor.Step, h *vars.Host, notifications []string) error {
	for _, notification := range notifications {
		switch {
		case len(hs.reachedBy(notification)) == 0:
			if err := hs.missing(step.Task, notification); err != nil {
				return err
			}
		case step.Handling:
			hs.makeDue(h, notification)
		case !slices.Contains(hs.saved[h], notification):
			hs.saved[h] = append(hs.saved[h], notification)
			hs.env.Bus.Emit(event.Message{Verbosity: 2, Text: "Notification for handler " + notification + " has been saved."})
		}
	}
	return nil
}

func (hs *handlers) missing(t *playbook.Task, notification string) error {
	var known []string
	for _, handler := range hs.all() {
		known = append(append(known, hs.name(handler)), handler.Listen...)
	}
	err := diag.Errorf(t.Setting(playbook.Notify).Pos,
		"The requested handler '%s' was not found in either the main handlers list nor in the listening handlers list", notification)
	err.Help = diag.DidYouMean(notification, known)
	if hs.env.Config.ErrorOnMissingHandler {
		return err
	}
	hs.env.Bus.Warn(diag.Warning{Pos: err.Pos, Msg: err.Error(), Help: err.Help})
	return nil
}

func (hs *handlers) makeDue(h *vars.Host, notification string) {
	for _, handler := range hs.reachedBy(notification) {
		if hs.due[h] == nil {
			hs.due[h] = map[*playbook.Task]bool{}
		}
		if !hs.due[h][handler] {
			hs.due[h][handler] = true
			hs.env.Bus.Emit(event.Notified{Handler: hs.title(handler), Host: h.Name})
		}
	}
}

// startFlush matches a host's saved notifications to handlers.
func (hs *handlers) startFlush(h *vars.Host) {
	for _, notification := range hs.saved[h] {
		hs.makeDue(h, notification)
	}
	delete(hs.saved, h)
}

// anyDue reports whether any host, even one that has failed, has a handler to run.
func (hs *handlers) anyDue() bool { return len(hs.due) > 0 }

func (hs *handlers) isDue(h *vars.Host, handler *playbook.Task) bool { return hs.due[h][handler] }

func (hs *handlers) take(h *vars.Host, handler *playbook.Task) {
	if delete(hs.due[h], handler); len(hs.due[h]) == 0 {
		delete(hs.due, h)
	}
}

// pending returns the handlers that a host has notified and not run, with those of some more notifications.
func (hs *handlers) pending(h *vars.Host, more []string) []*playbook.Task {
	pending := slices.Collect(maps.Keys(hs.due[h]))
	for _, notification := range slices.Concat(hs.saved[h], more) {
		pending = append(pending, hs.reachedBy(notification)...)
	}
	return pending
}
