package report

import (
	"fmt"
	"path/filepath"
	"strings"

	"muster/internal/base/value"
	"muster/internal/run/event"
)

// full is the layout of Ansible's default callback.
type full struct {
	*Console
	check bool
	// introduced is the task whose banner is the latest.
	introduced *event.Task
}

func (f *full) progress() []string { return nil }

func (f *full) handle(e event.Event) {
	switch e := e.(type) {
	case event.RunStarted:
		f.check = e.Check
	case event.PlaybookStarted:
		if f.Verbosity > 1 {
			f.banner("PLAYBOOK: " + filepath.Base(e.Path))
		}
		f.dryRun()
	case event.PlayStarted:
		f.play(e.Play)
	case event.NoHostsMatched:
		f.line(toneSkip, "skipping: no hosts matched")
	case event.NoHostsRemaining:
		f.banner("NO MORE HOSTS LEFT")
	case event.TaskStarted:
		if !f.HideOK && !f.HideSkipped && inStep(e.Task.Play) {
			f.taskBanner(e.Task)
		} else if inStep(e.Task.Play) {
			f.introduced = nil
		}
	case event.HostStarted:
		if f.ShowHostStart {
			f.line(toneOK, fmt.Sprintf(" [started TASK: %s on %s]", e.Task.Name, e.Host))
		}
	case event.Result:
		f.result(e)
	case event.ItemResult:
		f.item(e)
	case event.Retry:
		f.retry(e)
	case event.AsyncPoll:
		f.asyncPoll(e)
	case event.Included:
		if !f.HideIncluded {
			f.included(e)
		}
	case event.Notified:
		if f.Verbosity > 1 {
			f.line(toneVerbose, fmt.Sprintf("NOTIFIED HANDLER %s for %s", e.Handler, e.Host))
		}
	case event.Recap:
		f.recap(e)
		f.dryRun()
	}
}

// inStep reports whether the play's hosts all work on the same task.
func inStep(play *event.Play) bool {
	return play == nil || !strings.HasSuffix(play.Strategy, "free") && !strings.HasSuffix(play.Strategy, "host_pinned")
}

func (f *full) dryRun() {
	if f.check && f.CheckMarkers {
		f.banner("DRY RUN")
	}
}

func (f *full) checkMarker(check bool) string {
	if check && f.CheckMarkers {
		return " [CHECK MODE]"
	}
	return ""
}

func (f *full) play(play *event.Play) {
	title := "PLAY"
	if name := strings.TrimSpace(play.Name); name != "" {
		title += " [" + name + "]"
	}
	f.banner(title + f.checkMarker(play.Check))
}

func (f *full) introduce(task *event.Task) {
	if f.introduced == nil || f.introduced.ID != task.ID {
		f.taskBanner(task)
	}
}

func (f *full) taskBanner(task *event.Task) {
	kind, name := "TASK", strings.TrimSpace(task.Name)
	if task.Handler {
		kind = "RUNNING HANDLER"
	}
	if f.ShowArgs && !task.NoLog {
		name += " " + taskArgs(task)
	}
	f.banner(kind + " [" + name + "]" + f.checkMarker(task.Check))
	if f.Verbosity > 1 {
		f.taskPath(task)
	}
	f.introduced = task
}

func taskArgs(task *event.Task) string {
	var args []string
	for key, v := range task.Args.Fields() {
		args = append(args, key+"="+value.Text(v))
	}
	return strings.Join(args, ", ")
}

func (f *full) taskPath(task *event.Task) {
	if task.Pos.IsValid() {
		f.line(toneDebug, "task path: "+task.Pos.FileLine())
	}
}

func (f *full) result(r event.Result) {
	r.Loop = r.Loop && !(r.NoLog && f.Profile.NoLogHidesLoop)
	switch r.Status {
	case event.OK:
		f.succeeded(r, "")
	case event.Skipped:
		f.skipped(r, "")
	case event.Failed:
		f.introduce(r.Task)
		if !r.Loop || isAction(r.Task, "debug") {
			f.explain(r)
			if f.ShowPathOnFailure && f.Verbosity < 2 {
				f.taskPath(r.Task)
			}
			f.failureLine(toneError, "fatal: ["+f.hostLabel(r)+"]: FAILED! => "+f.dump(r))
		}
	case event.Unreachable:
		f.introduce(r.Task)
		f.explain(r)
		f.failureLine(toneUnreachable, "fatal: ["+f.hostLabel(r)+"]: UNREACHABLE! => "+f.dump(r))
	}
	if r.Outcome() == "ignored" {
		f.line(toneSkip, "...ignoring")
	}
}

func (f *full) item(r event.ItemResult) {
	label := "(item=None)"
	if r.Label != nil && !(r.NoLog && f.Profile.NoLogHidesLoop) {
		label = "(item=" + value.Text(r.Label) + ")"
	}
	r.Loop = false
	switch r.Status {
	case event.OK:
		f.succeeded(r.Result, " => "+label)
	case event.Skipped:
		f.skipped(r.Result, " => "+label+" ")
	default:
		f.introduce(r.Task)
		f.explain(r.Result)
		f.failureLine(toneError, "failed: ["+f.hostLabel(r.Result)+"] "+label+" => "+f.dump(r.Result))
	}
}

func (f *full) succeeded(r event.Result, item string) {
	if !r.Changed && f.HideOK && !isInclude(r.Task) {
		return
	}
	f.introduce(r.Task)
	if r.Loop || isInclude(r.Task) {
		return
	}
	if !r.Changed {
		f.line(toneOK, "ok: ["+f.hostLabel(r)+"]"+item+f.details(r))
		return
	}
	f.diff(r)
	f.line(toneChanged, "changed: ["+f.hostLabel(r)+"]"+item+f.details(r))
}

func (f *full) skipped(r event.Result, item string) {
	if !f.HideSkipped {
		f.introduce(r.Task)
		r.ShowData = false
		f.line(toneSkip, "skipping: ["+r.Host+"]"+item+f.details(r))
	}
}

// details returns the result's data when the task or the verbosity asks for it.
func (f *full) details(r event.Result) string {
	if !r.ShowData && f.Verbosity == 0 || GathersFacts(r) {
		return ""
	}
	return " => " + f.dump(r)
}

func (f *full) retry(r event.Retry) {
	text := fmt.Sprintf("FAILED - RETRYING: [%s]: %s (%d retries left).", f.hostLabel(r.Result), r.Task.Name, r.Left)
	if r.ShowData || f.Verbosity > 2 {
		text += "Result was: " + f.format(f.abridged(r.Data), f.indentFor(r.Result))
	}
	f.line(toneDebug, text)
}

func (f *full) asyncPoll(poll event.AsyncPoll) {
	switch job := fmt.Sprintf("on %s: jid=%s", poll.Host, poll.JobID); {
	case poll.Failure:
		f.line(toneDebug, "ASYNC FAILED "+job)
	case poll.Finished:
		f.line(toneDebug, "ASYNC OK "+job)
	case f.Profile.OlderConsoleWording:
		f.line(toneDebug, "ASYNC POLL "+job+" started=1 finished=0")
	default:
		f.line(toneDebug, "ASYNC POLL "+job+" started=True finished=False")
	}
}

func (f *full) included(e event.Included) {
	f.introduce(e.Task)
	text := "included: " + e.Path + " for " + strings.Join(e.Hosts, ", ")
	if e.Label != nil && value.Truthy(e.Label) {
		text += " => (item=" + value.Text(e.Label) + ")"
	}
	f.line(toneIncluded, text)
}

func (f *full) hostLabel(r event.Result) string {
	if r.DelegatedTo == "" || r.DelegatedTo == r.Host {
		return r.Host
	}
	label := r.Host + " -> " + r.DelegatedTo
	if r.DelegatedAddress != "" && r.DelegatedAddress != r.DelegatedTo {
		label += "(" + r.DelegatedAddress + ")"
	}
	return label
}
