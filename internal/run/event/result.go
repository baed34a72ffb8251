package event

import (
	"time"

	"muster/internal/base/value"
)

// Status is how a task ended on a host.
type Status uint8

// The ways a task can end.
const (
	OK Status = iota
	Failed
	Skipped
	Unreachable
)

// Result is what a task did on one host.
type Result struct {
	Task *Task
	Host string
	// DelegatedTo is the host named by delegate_to, and DelegatedAddress its ansible_host, if it has one.
	DelegatedTo, DelegatedAddress string

	Status  Status
	Changed bool
	// Ignored is set by ignore_errors or ignore_unreachable, and Rescued when a rescue section takes the failure.
	Ignored, Rescued bool
	NoLog            bool
	// Registered is set when the playbook keeps the result in a variable.
	Registered bool

	// Data is the result as it is registered, with `diff` and `results` inside.
	Data *value.Dict
	// ShowData prints Data at any verbosity, as debug and assert do.
	ShowData bool
	// ShowDiff says that the task ran in diff mode.
	ShowDiff bool
	// Loop marks the summary of a loop, whose items were emitted before it.
	Loop bool
	// Trips is set on a task's own result, and not on those of its items.
	Trips Trips
	// Err is the cause of a failure on the controller, with its position.
	Err error
	// Verdict is set for a failure that the playbook has decided on.
	Verdict Verdict
	// Python says why the task ran in Python; it is empty for a native one.
	Python string

	Started  time.Time
	Duration time.Duration
	// Waited is the part of Duration in which the host was held up for want of a fork.
	Waited time.Duration
}

// Verdict names the keyword that has failed a task, "failed_when" or "until", with its condition as written.
type Verdict struct{ Keyword, Condition string }

// Outcome is the one word for a result: ok, changed, failed, ignored, rescued, skipped or unreachable.
func (r Result) Outcome() string {
	switch {
	case r.Status == Skipped:
		return "skipped"
	case r.Status == OK && r.Changed:
		return "changed"
	case r.Status == OK:
		return "ok"
	case r.Ignored:
		return "ignored"
	case r.Status == Unreachable:
		return "unreachable"
	case r.Rescued:
		return "rescued"
	}
	return "failed"
}

// ItemResult is what one item of a loop did.
type ItemResult struct {
	Result
	Label value.Value
}

// Retry says that an `until` condition does not hold yet. The Result is the attempt's.
type Retry struct {
	Result
	Left int
}

// AsyncPoll reports on a background job.
type AsyncPoll struct {
	Task              *Task
	Host              string
	JobID             string
	Finished, Failure bool
}

// Trips is what a task has cost in round trips to a host.
type Trips struct {
	// Made are the round trips, and Saved the calls that needed none because the host had answered ahead.
	Made, Saved int
	// Why is the reason that the first call had no answer. It is muster's own text.
	Why string
}
