// Package journal keeps what a run has done, so that a later one can finish it. A journal is two files: encrypted records
// that are only ever appended, and plain notes that say whose they are and which handlers are due.
package journal

import (
	"muster/internal/base/value"
	"muster/internal/run/event"
)

// Selection is what the command line chose for the run.
type Selection struct {
	Limit, Slice, StartAt     string
	Tags, SkipTags, ExtraVars []string
}

// Play is a play that has begun.
type Play struct {
	// Number counts the journal's plays from 1.
	Number             int
	Address, Name, Pos string
	// Hosts are in the order of their batches. Drawn says that the same pattern may give others.
	Hosts   []string
	Drawn   bool
	Answers *value.Dict

	finished map[string]bool
}

// Finished reports whether the host came to the end of the play. The nil Play has not begun.
func (p *Play) Finished(host string) bool { return p != nil && p.finished[host] }

// Identity tells a task from the others of its play or file, wherever it is moved and whatever is put before it.
type Identity struct {
	// Written is a digest of what the task does, as the playbook has it. Twins counts the earlier tasks with the same.
	Written Digest
	Twins   int
}

// Place is a task within one play, included file or flush of handlers, whose address is Frame.
type Place struct {
	Frame string
	Identity
}

// Step describes a task, for all its hosts.
type Step struct {
	Place
	Play              int
	Name, Action, Pos string
	// Loop is a digest of the loop as it is written, or zero.
	Loop Digest
	// Checks is set for assert and fail, and Acts for a task that may do more than read and write files.
	Checks, Acts bool
	// Incidental is set for includes and the gathering of facts, a change to which shows only in other tasks.
	Incidental bool
	// ForAll is set where one host runs the task for others.
	ForAll bool
}

// Task is what has been done of a step on one host.
type Task struct {
	*Step
	Host string
	// Order grows from task to task, over all the runs of a journal.
	Order int
	// Detour says that a failure had sent the host here, to a rescue or always section.
	Detour bool
	// Loop has the items of a loop that would not be the same again.
	Loop Packed
	Ending
	// EndsRescue marks a failed check that passes on a failure, after a rescue section has changed the host.
	EndsRescue bool

	items map[Digest]*Item
	// retried is set for a failure that ended the host's run.
	retried, dropped bool
}

// Ending is how a task ended. It is zero for one that was cut short.
type Ending struct {
	Ended                     bool
	Status                    event.Status
	Ignored, Rescued, Changed bool
	// Redone says that the task only worked on variables, and is worked out again in place of being kept.
	Redone bool
	// Passed says that the task was added after the host had gone by.
	Passed bool
	// Unchecked says that rendering the task again would not tell whether it has changed.
	Unchecked bool
	// Looped says that Parts are the items of a loop. If not, the one part is the task's own.
	Looped    bool
	Parts     []Digest
	Projected Packed
}

// Failed reports whether the task failed or lost its host, and that was not ignored.
func (e Ending) Failed() bool { return stops(e.Status, e.Ignored) }

func stops(status event.Status, ignored bool) bool {
	return (status == event.Failed || status == event.Unreachable) && !ignored
}

// Unfinished reports whether the host is to take the task up again.
func (t *Task) Unfinished() bool { return !t.Ended || t.retried }

// Required reports whether the task is part of the way that its host has come, which a resumed run must find again.
func (t *Task) Required() bool { return t.Ended && !t.Failed() && !t.Detour && !t.Passed && !t.dropped }

// Item returns nil if the task, which may be nil, has not come to that item.
func (t *Task) Item(id Digest) *Item {
	if t == nil {
		return nil
	}
	return t.items[id]
}

// Item is one run of a task's action.
type Item struct {
	// ID follows from the loop's item, and Number counts those from 1. Both are zero outside a loop.
	ID     Digest
	Number int

	// Ended is false for an item that was under way. Status and Ignored then mean nothing.
	Ended   bool
	Status  event.Status
	Ignored bool
	// Touched says that the item may have changed its host without success, and Uncertain that it may have run a command.
	Touched, Uncertain bool
	// Done is the user's word that an uncertain command has done its work. It is not stored.
	Done bool

	// Rendered is a digest of what the item was given, and Files are those of the controller that it used.
	Rendered Digest
	Files    []string
	// Machine is the address at which the host was reached.
	Machine string
	Result  Packed
}

// Completed reports whether the item, which may be nil, is not to run again.
func (i *Item) Completed() bool {
	return i != nil && i.Ended && !stops(i.Status, i.Ignored) && i.Status != event.Skipped
}

// Result is what an item's outcome means for the rest of the run.
type Result struct {
	Data, Layers, Verdicts *value.Dict
	// Args and LoopVars are those of an include.
	Args, LoopVars *value.Dict
	Notify         []string
	Delegate       string
	Purpose        uint8

	Changed, NoLog, Cacheable, DelegateFacts, InPython, OutOfRetries, OnController bool
}
