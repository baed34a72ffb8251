// Package ahead keeps the answers that hosts have given before their tasks were reached, and decides when one still counts.
//
// An answer counts for a request that is the same as its question, on the same agent, if nothing in the run has had an effect
// since it was asked for. So a wrong guess costs some reading, and never gives a wrong result.
package ahead

import "sync"

// Cause is a kind of effect, in words that can follow "after" or "it is".
type Cause string

// The causes.
const (
	// Change is what a call made that might have only read. It is the one cause that cannot be foreseen.
	Change     Cause = "a change"
	Command    Cause = "a command"
	Python     Cause = "a task in Python"
	Work       Cause = "a task that does more than read"
	Wait       Cause = "a wait"
	Delegation Cause = "a delegated task"
	Lookup     Cause = "a lookup that may have effects"
)

// Effects counts what may have changed any host. Hosts share files, databases and even kernels, so there is one count for all.
type Effects struct {
	mu  sync.Mutex
	now moment
}

// moment is a point in the order of effects.
type moment struct {
	effects, changes int
	last             Cause
}

// Note follows an effect: what was asked for until then may not have seen it.
func (e *Effects) Note(cause Cause) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.now.effects++; cause == Change {
		e.now.changes++
	}
	e.now.last = cause
}

func (e *Effects) moment() moment {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.now
}
