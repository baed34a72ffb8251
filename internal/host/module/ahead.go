package module

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"time"

	"muster/internal/base/value"
)

// HasWork is the usual reason to act.
const HasWork = "has something to change"

// AheadMargin is longer than any answer waits for its task. One that would be different by then is not given ahead.
const AheadMargin = time.Minute

// LooksAhead lets the module be called before its task is reached, and for a task that never is.
// The module must call Act before it does anything but read. The Apply of a plan, NeedFork and Run call it themselves;
// Steps do not.
func (m *Module) LooksAhead() *Module {
	return m.LooksAheadIf(func(*value.Dict) bool { return true })
}

// LooksAheadIf is LooksAhead for a module whose arguments can tell that a call is sure to act, which spares asking.
func (m *Module) LooksAheadIf(mayOnlyRead func(args *value.Dict) bool) *Module {
	m.Traits.looks = mayOnlyRead
	return m.LooksInTurn()
}

// LooksInTurn is for a module that calls Act as LooksAhead asks, but whose answer must be fresh.
func (m *Module) LooksInTurn() *Module {
	m.Traits.tellsActs = true
	return m
}

// Lacks is a condition for LooksAheadIf: an option has none of these values. A yes or a no matches "true" or "false".
func Lacks(option string, values ...string) func(*value.Dict) bool {
	return func(args *value.Dict) bool {
		given, _ := args.Get(option)
		if on, isFlag := value.ParseBool(given); isFlag {
			return !slices.Contains(values, strconv.FormatBool(on))
		}
		return !slices.Contains(values, args.Text(option))
	}
}

// CanLook reports whether any call can be asked ahead.
func (t Traits) CanLook() bool { return t.looks != nil }

// TakesAhead reports whether a request can be asked ahead. In check mode no argument is sure to act.
func (t Traits) TakesAhead(req *Request) bool {
	return t.looks != nil && req.Async == nil && (req.Check || t.looks(req.Args))
}

// MayHaveNoEffect reports whether a request can end with OnlyLooked.
func (t Traits) MayHaveNoEffect(req *Request) bool {
	return t.TakesAhead(req) || t.tellsActs && t.looks == nil && req.Async == nil
}

// Withheld is the Open of an input that a call made ahead has come without.
func Withheld(context.Context) (io.ReadCloser, error) {
	return nil, errors.New("the content has not been sent")
}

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

// NotAhead is Act for a read that must wait for its task, such as one that is slow, or whose answer soon changes.
// A call in its turn goes on, and has still only looked.
func (h *Host) NotAhead(why string) error {
	if !h.req.Ahead {
		return nil
	}
	if h.acted.CompareAndSwap(nil, &why) {
		h.putOff.Store(true)
	}
	return errors.New(why)
}

// begin counts every call of a module that does not tell as one that acts.
func (h *Host) begin(t Traits) error {
	switch {
	case !t.tellsActs, h.req.Ahead && !t.TakesAhead(h.req):
		return h.Act("does more than read")
	case h.req.Dir != "":
		return h.Reach(h.req.Dir)
	}
	return nil
}

// review drops an answer that was had ahead, if it may be incomplete or is too large to send on a guess.
func (h *Host) review(ctx context.Context, result *value.Dict) {
	if ctx.Err() != nil {
		_ = h.NotAhead("was stopped")
	} else if h.req.Ahead && result != nil && weigh(result) > maxAheadText {
		_ = h.NotAhead("has a large answer")
	}
}

// weigh estimates the bytes that a value takes on the wire.
func weigh(v value.Value) int {
	size := 4
	switch v := v.(type) {
	case value.Str:
		size += len(v.S)
	case *value.List:
		for _, item := range v.Items() {
			size += weigh(item)
		}
	case *value.Dict:
		for name, item := range v.Fields() {
			size += len(name) + weigh(item)
		}
	}
	return size
}
