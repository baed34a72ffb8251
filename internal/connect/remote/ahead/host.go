package ahead

import (
	"context"
	"sync"
	"time"

	"muster/internal/host/module"
	"muster/internal/host/wire"
)

// maxAge is how long an answer counts. Hosts change by themselves too.
const maxAge = 30 * time.Second

const stopped = "the host had stopped looking ahead"

// NewAgent is the reason from Take which says that the agent must be replaced first.
const NewAgent = "a change to the login's or become's settings needs a new agent"

// Agent is one agent process. A new login or a new privileged agent is another.
type Agent struct {
	Client *wire.Client
	Route  wire.Route
}

// Host holds the answers for one host of a play. Any goroutine may use it.
type Host struct {
	effects *Effects
	// alone is for a host that does not keep step with the others.
	alone bool

	mu        sync.Mutex
	allowance allowance
	// seen is the moment up to which the answers hold, and used is how many have been used since the last effect.
	seen  moment
	used  int
	looks []*look
	held  map[topic][]entry
	// waiting counts the entries, and lost says why there are none.
	waiting int
	lost    string
	// declined says that the next call is known to do more than read.
	declined bool
	// trip is how long the last call that only read took.
	trip time.Duration
}

type topic struct {
	agent    Agent
	question wire.Question
}

// entry is one question of a look. A question that is foreseen twice is asked twice.
type entry struct {
	look  *look
	index int
}

type look struct {
	*wire.Look
	// since is when its call ended, or before that when it was sent.
	since time.Time
	// overtaken says that the host has answered a later call, and so may have moved on.
	overtaken bool
}

// NewHost returns a host with no answers. One that is alone runs at its own pace, as under the free strategy.
func NewHost(effects *Effects, limits Limits, alone bool) *Host {
	return &Host{effects: effects, alone: alone, allowance: fullAllowance(limits), seen: effects.moment(), lost: "nothing had been asked yet"}
}

// Close ends the looks that are still being answered.
func (h *Host) Close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.discard("")
}

// Take returns the answer to a request, or else why there is none. Each answer is given once.
func (h *Host) Take(ctx context.Context, agent Agent, req *module.Request) (*module.Response, string) {
	e, patience, why := h.claim(agent, req)
	if e.look == nil {
		return nil, why
	}
	answer := e.look.Await(ctx, e.index, patience)
	h.mu.Lock()
	defer h.mu.Unlock()
	switch h.catchUp(); {
	case h.held == nil:
		return nil, h.lost
	case answer == nil && e.look.Outdated():
		h.discard(stopped)
		return nil, NewAgent
	case answer == nil:
		h.discard(stopped)
		return nil, h.lost
	case answer.Declined != "" && answer.OnlyLooked:
		return nil, "its reading must not be done early"
	case answer.Declined != "":
		h.declined = true
		h.allowance.surprised(h.used)
		h.discard(stopped)
		return nil, "reading alone could not answer it"
	case e.look.overtaken && answer.Result.Flag("failed"):
		return nil, "a failure is confirmed"
	}
	answer.Use()
	h.used++
	h.allowance.used()
	return answer.Response, ""
}

func (h *Host) claim(agent Agent, req *module.Request) (e entry, patience time.Duration, why string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.catchUp(); h.waiting == 0 {
		return entry{}, 0, h.lost
	}
	question, _ := wire.QuestionOf(req)
	key := topic{agent, question}
	entries := h.held[key]
	if len(entries) == 0 {
		return entry{}, 0, "it was not foreseen"
	}
	if h.held[key] = entries[1:]; len(entries) == 1 {
		delete(h.held, key)
	}
	if h.waiting--; h.waiting == 0 {
		h.lost = "the look had not reached it"
	}
	return entries[0], h.trip, ""
}

// The caller holds mu in the methods below.

// catchUp discards the answers that no longer count.
func (h *Host) catchUp() {
	now := h.effects.moment()
	switch {
	case now.changes != h.seen.changes:
		h.allowance.surprised(h.used)
	case now.effects != h.seen.effects && h.waiting > 0:
		h.allowance.wasted(h.used)
	}
	if now.effects != h.seen.effects {
		h.discard("after " + string(now.last))
		h.seen, h.used = now, 0
	} else if len(h.looks) > 0 && time.Since(h.looks[0].since) > maxAge {
		h.discard("the answers had grown old")
	}
}

func (h *Host) discard(why string) {
	for _, l := range h.looks {
		l.Cancel()
	}
	h.looks, h.held, h.waiting, h.lost = nil, nil, 0, why
}

func (h *Host) hold(agent Agent, l *look) {
	if h.held == nil {
		h.held = map[topic][]entry{}
	}
	// The entries keep the looks that are still of use.
	if h.waiting == 0 {
		h.looks = nil
	}
	h.looks, h.waiting = append(h.looks, l), h.waiting+len(l.Questions)
	for i, question := range l.Questions {
		key := topic{agent, question}
		h.held[key] = append(h.held[key], entry{l, i})
	}
}
