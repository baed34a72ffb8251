// Package event describes what happens during a run, and carries it, redacted, to whatever shows or stores it.
package event

import (
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// Event is one of the structs in this package, passed by value. Sinks may keep what an event points to,
// so none of it may change once it has been emitted.
type Event interface{ isEvent() }

// Play describes one pass of a play over its hosts; each serial batch is a Play of its own.
type Play struct {
	// ID is unique in the run. Sinks compare IDs, never pointers.
	ID int
	// Address is the same for all the batches of a play. It is not masked.
	Address  *Address
	Name     string
	Pos      diag.Pos
	Pattern  string
	Hosts    []string
	Strategy string
	Check    bool
}

// Task describes one step of a play.
type Task struct {
	// ID is unique in the run. Sinks compare IDs, never pointers.
	ID   int
	Play *Play
	// Address is the same in every run. It is not masked, so a sink keeps only a digest of it.
	Address *Address
	// Name is rendered, and has the role prefix.
	Name string
	// Written is set if the name is a template, and NamedFor is then the host whose variables gave Name.
	Written, NamedFor string
	// Action is the module's name as the task wrote it.
	Action string
	// Resolved is its full name, and LoopWith the lookup of a with_* loop.
	Resolved, LoopWith string
	// Args are the arguments as written, for display_args_to_stdout.
	Args    *value.Dict
	Role    string
	Pos     diag.Pos
	Tags    []string
	Handler bool
	Check   bool
	NoLog   bool
}

// NameOn returns a name that is true of the task on a host: never one that was rendered for another.
func (t *Task) NameOn(host string) string {
	if t.Written == "" || host == t.NamedFor {
		return t.Name
	}
	return t.Written
}

// RunStarted is the first event of a run.
type RunStarted struct {
	// Command is the command line, program first. The bus blanks the values of extra variables.
	Command []string
	// Version is muster's, and AnsibleVersion what ansible_version reports.
	Version, AnsibleVersion string
	Profile                 string
	Playbooks               []string
	Check                   bool
	// Resumes is the history's number of the run that this one takes on, or zero.
	Resumes int64
}

// PlaybookStarted opens one of the playbooks named on the command line.
type PlaybookStarted struct{ Path string }

// PlayStarted opens a play.
type PlayStarted struct{ Play *Play }

// NoHostsMatched says that the current play has nothing to run on.
type NoHostsMatched struct{}

// NoHostsRemaining says that failures have ended the current play.
type NoHostsRemaining struct{}

// TaskStarted opens a task or a handler.
type TaskStarted struct{ Task *Task }

// HostStarted says that one host has begun a task.
type HostStarted struct {
	Task *Task
	Host string
	// Name is the task's name with this host's variables, if Task.NameOn does not have that.
	Name string
	// Waiting tells, whenever it is called, whether the host is held up for want of a fork. It may be nil.
	Waiting func() bool
	// Late is set when the event was held back until the host had its result.
	Late bool
}

// Included says that a file or role was included for some hosts.
type Included struct {
	Task  *Task
	Path  string
	Hosts []string
	// Label is the loop item's label, or nil outside a loop.
	Label value.Value
}

// Notified says that a handler is due on a host.
type Notified struct{ Handler, Host string }

// Warning is shown once, however often it is emitted.
type Warning struct{ diag.Warning }

// Error is a failure that belongs to no host's result.
type Error struct{ Err error }

// Message is free text, shown from the given number of -v flags on.
type Message struct {
	Verbosity int
	Text      string
	// Prompt is set for what a playbook tells the person at the screen, who is shown all of it but what a vault holds.
	Prompt bool
}

// Stream names one of a command's outputs.
type Stream string

// The streams of a command.
const (
	Stdout Stream = "stdout"
	Stderr Stream = "stderr"
)

// Output is a piece of a running command's output. It may be cut anywhere.
type Output struct {
	Task   *Task
	Host   string
	Stream Stream
	Data   string
}

// SourceRead gives a file that the run depends on. A secret file arrives without its text.
type SourceRead struct{ Source *diag.Source }

// Facts gives what was gathered about a host. The bus removes its environment, and adds what earlier such events gave.
type Facts struct {
	Host  string
	Facts *value.Dict
}

// ArtifactUsed says which content a download or an image resolved to.
type ArtifactUsed struct {
	Reference, Platform, Digest string
	Size                        int64
	Hosts                       []string
}

// Transfer is the progress of a download, or of a copy to a host. Name and Host identify it.
type Transfer struct {
	Name string
	// Host is empty for a download to the controller.
	Host string
	// Total is zero when the size is not known.
	Done, Total int64
	Finished    bool
}

// Record attaches a named value to the run, as ara_record does.
type Record struct {
	Key string
	// Type says how to show the value: text, url, json, list or dict.
	Type  string
	Value value.Value
}

// Label adds a label to the run, or removes it.
type Label struct {
	Name   string
	Remove bool
}

// RunNamed gives the run a name, as ara_playbook_name does.
type RunNamed struct{ Name string }

// Stats are one host's line of the recap.
type Stats struct {
	Host                                                        string
	OK, Changed, Unreachable, Failed, Skipped, Rescued, Ignored int
}

// Recap closes a playbook.
type Recap struct {
	// Hosts may be in any order.
	Hosts []Stats
	// Custom holds what set_stats gave, by host name, and under "_run" for the whole run.
	Custom *value.Dict
	// Unmasked is Custom as the playbook gave it, which the bus adds for the programs that set_stats is meant for.
	Unmasked                *value.Dict
	BytesFetched, BytesSent int64
}

// RunEnded is the last event of a run.
type RunEnded struct {
	ExitCode    int
	Interrupted bool
	// Resume is the command that finishes the run, if there is one.
	Resume string
}

// Sink receives redacted events, one at a time and in order. It may use the bus meanwhile, within the limit that Bus.Emit gives.
type Sink interface {
	Handle(at time.Time, e Event)
}

func (RunStarted) isEvent()       {}
func (PlaybookStarted) isEvent()  {}
func (PlayStarted) isEvent()      {}
func (NoHostsMatched) isEvent()   {}
func (NoHostsRemaining) isEvent() {}
func (TaskStarted) isEvent()      {}
func (HostStarted) isEvent()      {}
func (Result) isEvent()           {}
func (Retry) isEvent()            {}
func (AsyncPoll) isEvent()        {}
func (Included) isEvent()         {}
func (Notified) isEvent()         {}
func (Warning) isEvent()          {}
func (Error) isEvent()            {}
func (Message) isEvent()          {}
func (Output) isEvent()           {}
func (SourceRead) isEvent()       {}
func (Facts) isEvent()            {}
func (ArtifactUsed) isEvent()     {}
func (Transfer) isEvent()         {}
func (Record) isEvent()           {}
func (Label) isEvent()            {}
func (RunNamed) isEvent()         {}
func (Recap) isEvent()            {}
func (Drift) isEvent()            {}
func (RunEnded) isEvent()         {}
