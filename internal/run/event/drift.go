package event

import (
	"slices"

	"muster/internal/base/diag"
)

// ExitDrift is the exit code of a check that has found changes, and no failure but those that follow from check mode.
const ExitDrift = 12

// Drift sums up a check by what it found, not by host. It follows the last recap.
type Drift struct {
	// Hosts counts those that a task has come to. Drifted are those with a change, and Unfinished those that a failure has stopped.
	Hosts               int
	Drifted, Unfinished []string
	// CutShort says that the run has ended before its last play did.
	CutShort bool

	// Changes leaves out the Handlers, which only follow from them. Unjudged are the tasks of which check mode can tell nothing.
	Changes, Handlers, Failures, Unjudged []DriftTask
}

// TaskRef names a task as it is written.
type TaskRef struct {
	Name string
	Pos  diag.Pos
}

// DriftTask is one task, in all its batches and includes.
type DriftTask struct {
	TaskRef
	// Groups has the largest first.
	Groups []DriftGroup
}

// DriftGroup is the hosts on which a task, or one item of its loop, came to the same.
type DriftGroup struct {
	Hosts []string
	Finding
	// Example is the host whose finding this is, if those of the others differ in their own names or in unchanged lines.
	Example string
}

// Finding is what a task came to.
type Finding struct {
	// Status is as Result.Outcome has it.
	Status         string
	Item, Delegate string
	// Text says what changes, or is the message of a failure or a skip. Diff is there only for a task in diff mode.
	Text, Diff string
	// Unshown says that there is a diff, which was not asked for.
	Unshown bool
	// Uncompared says why the hosts' changes may differ in what is not seen, and is empty if they cannot.
	Uncompared Uncompared
	// Applied is set for a change that was made, under check_mode: false.
	Applied bool
	// Cause is nil unless the finding is due to an earlier task.
	Cause *Cause
}

// Uncompared is a reason that changes could not be told apart.
type Uncompared string

// The reasons.
const (
	HiddenByNoLog Uncompared = "no_log"
	DiffRefused   Uncompared = "diff_false"
	PartlyMasked  Uncompared = "masked"
	NoDiff        Uncompared = "no_diff"
)

// Cause is an earlier task that check mode has not carried out.
type Cause struct {
	TaskRef
	// Unjudged says that check mode has skipped it. Otherwise it has a change to make.
	Unjudged bool
	// Guessed says that it brings things that are not known one by one, such as a package's files.
	Guessed bool
}

// drift searches once more, since a secret may have been learned after the task that showed it.
func (r redactor) drift(d Drift) Drift {
	ref := func(t TaskRef) TaskRef { return TaskRef{r.written(t.Name), r.pos(t.Pos)} }
	for _, section := range [...]*[]DriftTask{&d.Changes, &d.Handlers, &d.Failures, &d.Unjudged} {
		*section = slices.Clone(*section)
		for i, task := range *section {
			groups := slices.Clone(task.Groups)
			for j := range groups {
				g := &groups[j]
				if g.Item, g.Text, g.Diff = r.text(g.Item), r.text(g.Text), r.text(g.Diff); g.Cause != nil {
					g.Cause = &Cause{ref(g.Cause.TaskRef), g.Cause.Unjudged, g.Cause.Guessed}
				}
			}
			(*section)[i] = DriftTask{ref(task.TaskRef), groups}
		}
	}
	return d
}
