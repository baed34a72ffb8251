package ahead

import (
	"time"

	"muster/internal/host/module"
	"muster/internal/host/wire"
)

// Guess collects the requests that are likely to follow a call.
type Guess struct {
	// Holds says that the host still has answers from an earlier look.
	Holds bool
	// Trip is how long the host's last call that only read took, or zero.
	Trip time.Duration

	host  *Host
	agent Agent
	// known counts, for each question, the entries that have been matched to it.
	known     map[wire.Question]int
	questions []wire.Question
	size      int
	// room and steps are what is left of the allowance.
	room, steps int
}

// Step spends the allowance for one task or item, and reports whether there was any.
func (g *Guess) Step() bool {
	if g.steps == 0 || g.room <= 0 {
		return false
	}
	g.steps--
	return true
}

// Steps returns how many are left.
func (g *Guess) Steps() int { return g.steps }

// Ask adds a request to the look, unless that has been asked before. It then returns the answer, if it is there.
func (g *Guess) Ask(req *module.Request) *module.Response {
	question, ok := wire.QuestionOf(req)
	if !ok {
		return nil
	}
	g.host.mu.Lock()
	entries := g.host.held[topic{g.agent, question}]
	g.host.mu.Unlock()
	nth := g.known[question]
	if g.known[question]++; nth < len(entries) {
		if answer := entries[nth].look.Peek(entries[nth].index); answer != nil {
			return answer.Response
		}
		return nil
	}
	if g.size += len(question); g.size > wire.MaxLook {
		g.room = 0
	} else if g.room > 0 {
		g.questions, g.room = append(g.questions, question), g.room-1
	}
	return nil
}
