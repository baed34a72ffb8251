package verify

import (
	"errors"
	"fmt"
	"strings"

	"muster/internal/record/report"
	"muster/internal/session"
)

const reportVersion = 1

// The results of a verification.
const (
	Agree        = "agree"
	Differ       = "differ"
	Inconclusive = "inconclusive"
)

// The reasons why something was not compared. All but Failed make the result inconclusive.
const (
	// Varies is for a value that was different in each run.
	Varies = "varies"
	// Failed is for what follows a task at which a host fails under both engines.
	Failed      = "failed"
	Unreachable = "unreachable"
	// Stopped is for what follows an error that ends both runs.
	Stopped = "stopped"
	// NoConsent is for a task that only Ansible came to, and would really have run.
	NoConsent = "no_consent"
)

// Report holds no secret, unless --show-secrets asks for them.
type Report struct {
	Version int    `json:"version"`
	Result  string `json:"result"`
	Ansible Engine `json:"ansible"`
	Muster  Engine `json:"muster"`
	// Tasks counts the written tasks that both engines came to, and Results each time that one did on a host.
	Hosts   int `json:"hosts"`
	Tasks   int `json:"tasks"`
	Results int `json:"results"`
	// Skipped counts the results that a condition skipped under both engines. Unchecked counts those that their module skipped,
	// mostly for lack of a check mode: their arguments are compared, but not what they would do.
	Skipped   int `json:"skipped"`
	Unchecked int `json:"skipped_by_module"`

	ReallyRan   []Task     `json:"really_ran"`
	Differences []*Finding `json:"differences"`
	NotCompared []*Finding `json:"not_compared"`
}

// Engine is how one engine's run went.
type Engine struct {
	Version  string  `json:"version"`
	Seconds  float64 `json:"seconds"`
	ExitCode int     `json:"exit_code"`
}

// Task is empty in a finding about the whole run.
type Task struct {
	Name string `json:"task,omitempty"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// Finding is one thing, on all the hosts where it is the same.
type Finding struct {
	Task
	Hosts []string `json:"hosts,omitempty"`
	// Reason is set for what was not compared.
	Reason string `json:"reason,omitempty"`
	// What names the part of the task, such as "item 2, args.mode". Ansible and Muster describe it under each.
	What    string `json:"what"`
	Ansible string `json:"ansible,omitempty"`
	Muster  string `json:"muster,omitempty"`
}

// Text is the report for people.
func (r *Report) Text() string {
	var out strings.Builder
	writeFindings(&out, "Differences", r.Differences)
	writeFindings(&out, "Not compared", r.NotCompared)
	fmt.Fprintf(&out, "Compared %s of %s on %s.", report.Count(r.Results, "result"), report.Count(r.Tasks, "task"), report.Count(r.Hosts, "host"))
	if r.Skipped > 0 {
		fmt.Fprintf(&out, " Conditions skipped %d.", r.Skipped)
	}
	if r.Unchecked > 0 {
		fmt.Fprintf(&out, " Modules skipped %d in check mode, so only the arguments of those were compared.", r.Unchecked)
	}
	fmt.Fprintf(&out, "\nansible-core %s took %.1f s, and muster %.1f s.\n%s\n", r.Ansible.Version, r.Ansible.Seconds, r.Muster.Seconds, r.conclusion())
	return out.String()
}

func writeFindings(out *strings.Builder, title string, findings []*Finding) {
	if len(findings) == 0 {
		return
	}
	out.WriteString(title + ":\n")
	heading := ""
	for _, f := range findings {
		next := "The whole run"
		if f.File != "" {
			next = report.InertLine(fmt.Sprintf("%s:%d  %s  [%s]", f.File, f.Line, f.Name, hostList(f.Hosts)))
		}
		if next != heading {
			heading = next
			out.WriteString("\n" + heading + "\n")
		}
		fmt.Fprintf(out, "  %s\n", report.InertLine(f.What+reasons()[f.Reason]))
		if f.Ansible != "" || f.Muster != "" {
			fmt.Fprintf(out, "    Ansible: %s\n    muster:  %s\n", report.InertLine(f.Ansible), report.InertLine(f.Muster))
		}
	}
	out.WriteString("\n")
}

func reasons() map[string]string {
	return map[string]string{
		Varies:      ": it varies from run to run",
		Failed:      ": it fails under both",
		Unreachable: ": the host is unreachable",
		Stopped:     ": an error stops both",
		NoConsent:   ": it would really have run under Ansible, which needs --yes",
	}
}

func hostList(hosts []string) string {
	const most = 5
	if len(hosts) <= most {
		return strings.Join(hosts, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(hosts[:most], ", "), len(hosts)-most)
}

func (r *Report) conclusion() string {
	tasks := map[Task]bool{}
	for _, f := range r.Differences {
		if f.File != "" {
			tasks[f.Task] = true
		}
	}
	switch {
	case r.Result == Differ && len(tasks) == 0:
		return "The engines differ in how the run ends."
	case r.Result == Differ:
		return "The engines differ on " + report.Count(len(tasks), "task") + "."
	case r.Results == 0:
		return "No task ran, so nothing is proved."
	case r.Result == Inconclusive:
		return "No difference was found, but not all could be compared."
	case len(r.NotCompared) > 0:
		return "The engines agree, as far as check mode gets."
	}
	return "The engines agree."
}

// Verdict is nil if the engines agree. Its exit codes are those of preflight.
func (r *Report) Verdict() error {
	status := map[string]int{Differ: 10, Inconclusive: 11}[r.Result]
	if status == 0 {
		return nil
	}
	return session.ShownError{Err: verdict{errors.New(r.conclusion()), status}}
}

type verdict struct {
	error
	status int
}

func (v verdict) ExitStatus() int { return v.status }
