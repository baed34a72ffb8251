package module

import (
	"errors"

	"muster/internal/base/value"
)

// hasWork is the usual reason to act.
const hasWork = "has something to change"

// LooksAhead lets the module be called before its task is reached, and for a task that never is.
// The module must call Act before it does anything but read. The Apply of a plan, NeedFork and Run call it themselves;
// Steps do not.
func (m *Module) LooksAhead() *Module {
	return m.LooksAheadIf(func(*value.Dict) bool { return true })
}

// LooksAheadIf is LooksAhead for a module whose arguments can tell that a call is sure to act, which spares asking.
func (m *Module) LooksAheadIf(mayOnlyRead func(args *value.Dict) bool) *Module {
	m.Traits.looks = mayOnlyRead
	return m
}

// MayOnlyLook reports whether a call with these arguments can be asked ahead.
func (t Traits) MayOnlyLook(args *value.Dict) bool { return t.looks != nil && t.looks(args) }

// Ahead reports whether the call's task has not been reached.
func (h *Host) Ahead() bool { return h.req.Ahead }

// Act comes before a call does more than read, or reads what must not be read early. why completes "it ...".
// A call that was made ahead ends there, with an error that the module must return.
// Any other goes on, and the answers that were had ahead of it no longer count.
func (h *Host) Act(why string) error {
	h.acted.CompareAndSwap(nil, &why)
	if h.req.Ahead {
		return errors.New(why)
	}
	return nil
}
