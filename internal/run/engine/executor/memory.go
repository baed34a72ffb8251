package executor

import (
	"context"
	"sync"

	"muster/internal/connect/remote/turn"
	"muster/internal/run/journal"
	"muster/internal/template/jinja"
)

// Mode says where an execution's outcome comes from.
type Mode uint8

const (
	// Live executions run, but for the items that an earlier run has completed.
	Live Mode = iota
	// Recalled ones take all from the journal.
	Recalled
	// Redone ones only work on variables, and do so again without showing it, since the user may have mended those.
	Redone
)

// Memory ties an execution to the run's journal. An execution without one is Live, and is not recorded.
type Memory struct {
	Mode  Mode
	Entry journal.Entry
	// Earlier is what earlier runs have done of the task. It may be nil unless the mode is Recalled.
	Earlier *journal.Task
	// Independent says that the hosts do not keep step, so what one reads of another depends on the moment.
	Independent bool

	// Compare, if set, has a Recalled task rendered again, to tell whether it would be the same now.
	Compare *Comparison
	// Refetch has a Recalled task run unseen, for files on the controller that were kept only as long as its run.
	Refetch bool

	witness   jinja.Witness
	comparing bool
	// parts are the IDs of the loop's items that have ended, and repeats counts the equal ones that have begun.
	parts   []journal.Digest
	repeats map[journal.Digest]int
	// files are those that a quick task has read.
	files []string
	// urgency is the greatest among the items.
	urgency              journal.Urgency
	completed, uncertain bool

	// mu guards the two lists and the notes of their items, since a plugin's calls come from other goroutines.
	mu sync.Mutex
	// attempting are the items whose start has to be recorded, and sent those of them that the latest call has begun.
	attempting, sent []*Item
}

// IsLive reports whether the execution is shown, and counts in the recap.
func (x *Execution) IsLive() bool { return x.Memory == nil || x.Memory.Mode == Live }

// Completed reports whether the task has come to an end without failing, even if the run was interrupted meanwhile.
func (m *Memory) Completed() bool { return m.completed }

// Uncertain reports whether the task has ended without word of a command that it had sent.
func (m *Memory) Uncertain() bool { return m.uncertain }

// Again returns the memory for another execution of the same task, which takes this one's place. m may be nil.
func (m *Memory) Again() *Memory {
	if m == nil {
		return nil
	}
	e := m.Entry
	again := &Memory{Entry: journal.Entry{Writer: e.Writer, Step: e.Step, Host: e.Host, Detour: e.Detour}}
	again.witness.Note(jinja.Moment)
	return again
}

// records reports whether the journal is to hear of the execution. m may be nil.
func (m *Memory) records() bool { return m != nil && m.Mode == Live && m.Entry.Writer != nil }

// watch returns the context for the execution's templates and calls.
func (m *Memory) watch(ctx context.Context) context.Context {
	if !m.records() {
		return ctx
	}
	if t := turn.Of(ctx); t != nil {
		t.Recorder = m
	}
	return m.witness.Context(ctx)
}

// reads hears of each variable. A quick task that reads which hosts are left cannot be redone, as a resumed run has more.
func (m *Memory) reads(name string, step *Step) {
	switch name {
	case "ansible_play_hosts", "ansible_play_batch", "play_hosts", "ansible_current_hosts", "ansible_failed_hosts":
		if m.Independent || step.readsAnew() {
			m.witness.Note(jinja.Moment)
		} else {
			m.witness.Note(jinja.Data)
		}
	case "hostvars", "groups":
		if m.Independent {
			m.witness.Note(jinja.Moment)
		}
	}
}
