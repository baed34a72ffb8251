package history

import (
	"cmp"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/internal/record/history/keep"
	"muster/internal/record/report"
)

// The text of these types is inert, except inside a json.RawMessage. Their JSON form is the API's and `--format json`'s.

// The statuses of a run.
const (
	Running     = "running"
	Completed   = "completed"
	Failed      = "failed"
	Interrupted = "interrupted"
)

// RunStatuses lists the statuses that a run can have.
func RunStatuses() []string { return []string{Completed, Failed, Interrupted, Running} }

// ResultStatuses lists the statuses that a result can have, the gravest first.
func ResultStatuses() []string {
	return []string{"failed", "unreachable", "rescued", "ignored", "changed", "ok", "skipped"}
}

// Run is one call of muster.
type Run struct {
	ID             int64    `json:"id"`
	Status         string   `json:"status"`
	Name           string   `json:"name"`
	Playbook       string   `json:"playbook"`
	Command        string   `json:"command"`
	Directory      string   `json:"directory"`
	Controller     string   `json:"controller"`
	User           string   `json:"user"`
	Version        string   `json:"muster_version"`
	AnsibleVersion string   `json:"ansible_version"`
	Compat         string   `json:"compat"`
	Check          bool     `json:"check"`
	ExitCode       *int     `json:"exit_code"`
	Started        Time     `json:"started"`
	Duration       Duration `json:"duration"`
	Labels         []string `json:"labels"`
	Totals         Totals   `json:"totals"`
	Outcomes       Outcomes `json:"outcomes"`
	// Kept says whether results and facts were kept in full, or as the console showed them.
	Kept keep.Amount `json:"kept"`
	// Resumes is the number of the run that this one took on, which may have been deleted since.
	Resumes *int64 `json:"resumes"`
	schema  int
}

func (r Run) isOld() bool { return r.schema < groupedSchema }

// Keeps says in words what the history has of the run's results.
func (r Run) Keeps() string {
	if r.Kept == keep.Full {
		return "full results"
	}
	return "outcomes, failures and what the console showed"
}

// Title is the shortest text that tells what a run was.
func (r Run) Title() string { return cmp.Or(r.Name, r.Playbook, r.Command) }

// Relative shortens a path inside the folder that the run started in.
func (r Run) Relative(path string) string {
	return strings.TrimPrefix(path, r.Directory+string(filepath.Separator))
}

// Totals count what a run holds.
type Totals struct {
	Hosts   int `json:"hosts"`
	Plays   int `json:"plays"`
	Tasks   int `json:"tasks"`
	Results int `json:"results"`
	Files   int `json:"files"`
	Records int `json:"records"`
}

// Outcomes count results by status. Each result counts once, so unlike in a recap "ok" leaves out "changed".
type Outcomes map[string]int

func (o Outcomes) add(more Outcomes) {
	for status, count := range more {
		o[status] += count
	}
}

func (o Outcomes) total() (sum int) {
	for _, count := range o {
		sum += count
	}
	return sum
}

// Share is one status of Outcomes.
type Share struct {
	Status string
	Count  int
}

// Shares returns the statuses that occur, the gravest first.
func (o Outcomes) Shares() []Share {
	var shares []Share
	for _, status := range ResultStatuses() {
		if o[status] > 0 {
			shares = append(shares, Share{status, o[status]})
		}
	}
	return shares
}

func (o Outcomes) String() string {
	var words []string
	for _, share := range o.Shares() {
		words = append(words, fmt.Sprintf("%s=%d", share.Status, share.Count))
	}
	return strings.Join(words, " ")
}

// Play is a play, over all the batches of `serial`.
type Play struct {
	ID       int    `json:"id"`
	Name     string `json:"name"`
	Pattern  string `json:"pattern"`
	Strategy string `json:"strategy"`
	Started  Time   `json:"started"`
	Batches  int    `json:"batches"`
}

// Host is a host's part in one run.
type Host struct {
	ID       int      `json:"id"`
	Name     string   `json:"name"`
	Outcomes Outcomes `json:"outcomes"`
}

// Result is what a task did on a host.
type Result struct {
	ID          int64           `json:"id"`
	Run         int64           `json:"run"`
	Task        int             `json:"task"`
	TaskName    string          `json:"task_name"`
	Host        string          `json:"host"`
	DelegatedTo string          `json:"delegated_to,omitempty"`
	Status      string          `json:"status"`
	Started     Time            `json:"started"`
	Duration    Duration        `json:"duration"`
	Message     string          `json:"message"`
	Diff        string          `json:"diff,omitempty"`
	Data        json.RawMessage `json:"data,omitempty"`
	// Kept says how much of the result Data is.
	Kept keep.Amount `json:"kept"`
}

// failureStatuses include those of the failures that a playbook has dealt with.
func failureStatuses() []string { return []string{"failed", "unreachable", "rescued", "ignored"} }

// IsFailure reports whether Message says why the task failed.
func (r Result) IsFailure() bool { return slices.Contains(failureStatuses(), r.Status) }

// Omission says what the history lacks of a result, or is empty.
func (r Result) Omission() string {
	const remedy = " The setting history_results = full keeps whole results."
	switch r.Kept {
	case keep.Shown:
		return "Only what the console showed was kept." + remedy
	case keep.Outcome:
		return "Only the outcome was kept, since the console showed no more." + remedy
	}
	return ""
}

// Cell is what a task did on a host, as a grid shows it.
type Cell struct {
	// Result is the gravest of the host's Results in the task. It is zero, and Status that of a MidTask, if the host has not finished.
	Result  int64  `json:"result"`
	Task    int    `json:"task"`
	Host    int    `json:"host"`
	Status  string `json:"status"`
	Results int    `json:"results"`
}

// File is a file or folder on the controller that a run read or sent.
type File struct {
	Path string `json:"path"`
	// Digest is that of the text that was kept, and empty if none was.
	Digest string      `json:"digest"`
	Kept   keep.Extent `json:"kept"`
	// fingerprint never leaves the history.
	fingerprint string
}

// Artifact is a download or an image that a run used.
type Artifact struct {
	Reference string   `json:"reference"`
	Platform  string   `json:"platform"`
	Digest    string   `json:"digest"`
	Size      int64    `json:"size"`
	Hosts     []string `json:"hosts"`
}

// Record is a value that ara_record attached to a run.
type Record struct {
	Key   string          `json:"key"`
	Type  string          `json:"type"`
	Value json.RawMessage `json:"value"`
}

// Problem is a warning or an error that belongs to no result.
type Problem struct {
	Level string `json:"level"`
	Text  string `json:"text"`
}

// Time is stored as microseconds.
type Time struct{ time.Time }

// Scan implements sql.Scanner.
func (t *Time) Scan(column any) error {
	micros, _ := column.(int64)
	t.Time = time.UnixMicro(micros)
	return nil
}

// Duration is stored as microseconds, and is seconds in JSON.
type Duration float64

// Scan implements sql.Scanner.
func (d *Duration) Scan(column any) error {
	count, _ := column.(int64)
	*d = micros(count)
	return nil
}

func micros(count int64) Duration { return Duration(count) / 1e6 }

func (d Duration) String() string { return report.Duration(time.Duration(d * Duration(time.Second))) }

// asJSON moves a Go value in and out of a column of JSON text.
type asJSON struct{ v any }

func (j asJSON) Scan(column any) error {
	if text, _ := column.(string); text != "" {
		return json.Unmarshal([]byte(text), j.v)
	}
	return nil
}

func (j asJSON) Value() (driver.Value, error) {
	data, err := json.Marshal(j.v)
	return string(data), err
}
