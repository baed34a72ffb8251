package ahead

import (
	"context"
	"time"

	"muster/internal/host/wire"
)

// Call is a round trip, which may carry a look.
type Call struct {
	Effects *Effects
	// Host is nil for a call that carries none.
	Host  *Host
	Agent Agent
	// MayOnlyLook says that the call can end without an effect.
	MayOnlyLook bool
	// Sole says that no other host runs the task, so that a look can follow the call's own effect.
	Sole bool
	// Foresee names the requests that are likely to follow.
	Foresee func(*Guess)

	look  *look
	began time.Time
	// effects is how many the call has had.
	effects int
}

// Begin returns the context for the call, with the questions that travel with it.
func (c *Call) Begin(ctx context.Context) context.Context {
	if c.Host == nil {
		return ctx
	}
	if guess := c.newGuess(); guess != nil {
		c.Foresee(guess)
		if c.ask(guess); c.look != nil {
			ctx = wire.WithLook(ctx, c.look.Look)
		}
	}
	c.began = time.Now()
	return ctx
}

// newGuess returns nil if the call is to carry no look.
func (c *Call) newGuess() *Guess {
	h := c.Host
	h.mu.Lock()
	defer h.mu.Unlock()
	h.catchUp()
	c.MayOnlyLook, h.declined = c.MayOnlyLook && !h.declined, false
	// A host that is alone may see another's effect that is still under way. No answer from before that must follow.
	if h.waiting > 0 && (h.alone || !c.MayOnlyLook) {
		h.allowance.wasted(h.used)
		h.discard("an earlier task had no answer")
	}
	for _, l := range h.looks {
		l.overtaken = true
	}
	if !h.allowance.allowsLook() || !c.MayOnlyLook && !c.Sole {
		return nil
	}
	room := min(h.allowance.questions, h.allowance.limits.Questions-h.waiting)
	return &Guess{host: h, agent: c.Agent, known: map[wire.Question]int{}, room: room, steps: h.allowance.steps, Holds: h.waiting > 0, Trip: h.trip}
}

func (c *Call) ask(guess *Guess) {
	h := c.Host
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.allowance.steps = guess.steps; len(guess.questions) > 0 {
		h.catchUp()
		c.look = &look{Look: &wire.Look{Questions: guess.questions, Budget: h.allowance.limits.Bytes, AfterEffect: !c.MayOnlyLook}, since: time.Now()}
		h.hold(c.Agent, c.look)
	}
}

// Acted follows a request that did, or may have done, more than read.
func (c *Call) Acted(cause Cause) {
	c.effects++
	c.Effects.Note(cause)
}

// End follows the call. complete says that each of its requests was carried out.
func (c *Call) End(complete bool) {
	h := c.Host
	if h == nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if c.look != nil {
		c.look.since = time.Now()
	}
	switch now := h.effects.moment(); {
	case !complete && c.look != nil:
		h.discard(stopped)
	case complete && c.effects == 0:
		h.trip = time.Since(c.began)
		h.allowance.quiet()
	case c.look != nil && c.look.AfterEffect && len(h.looks) == 1 && h.looks[0] == c.look && now.effects == h.seen.effects+c.effects:
		// The agent began the look after the call's effects, and there have been no others.
		h.seen, h.used = now, 0
	}
	h.catchUp()
}
