package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"muster/internal/base/value"
	"muster/internal/run/event"
)

// translate returns ansible-runner's name for an event, and its own fields. The name is empty when there is none.
func (r *Runner) translate(at time.Time, e event.Event) (string, *value.Dict) {
	switch e := e.(type) {
	case event.PlaybookStarted:
		id := uuid.NewString()
		r.playbook, r.play, r.task = object("playbook", e.Path, "playbook_uuid", id), nil, nil
		return "playbook_on_start", object("uuid", id)
	case event.PlayStarted:
		return r.startPlay(e.Play)
	case event.TaskStarted:
		if r.task = r.describeTask(e.Task); !r.job.adhoc {
			return "playbook_on_task_start", object("uuid", r.uuidOf("task", e.Task.ID), "name", e.Task.Name, "is_conditional", e.Task.Handler)
		}
	case event.HostStarted:
		return "runner_on_start", r.onHost(e.Task, e.Host)
	case event.Result:
		return r.result(at, e)
	case event.ItemResult:
		status := map[event.Status]string{event.OK: "ok", event.Skipped: "skipped"}[e.Status]
		return "runner_item_on_" + cmp.Or(status, "failed"), r.onHost(e.Task, e.Host).Set("res", runnerResult(e.Result, e.Label))
	case event.Retry:
		return "runner_retry", r.onHost(e.Task, e.Host).Set("res", runnerResult(e.Result, nil))
	case event.AsyncPoll:
		return r.asyncPoll(e)
	case event.Included:
		return "playbook_on_include", object("included_file", e.Path)
	case event.Notified:
		return "playbook_on_notify", object("host", e.Host, "handler", e.Handler)
	case event.NoHostsMatched:
		return "playbook_on_no_hosts_matched", nil
	case event.NoHostsRemaining:
		return "playbook_on_no_hosts_remaining", nil
	case event.Recap:
		r.play, r.task = nil, nil
		return "playbook_on_stats", runnerStats(e)
	case event.Warning:
		if e.Deprecated {
			return "deprecated", object("deprecated", true)
		}
		return "warning", object("warning", true)
	case event.Error:
		return "error", object("error", true)
	}
	return "", nil
}

func (r *Runner) uuidOf(kind string, id int) string {
	return uuid.NewSHA1(r.run, fmt.Append(nil, kind, id)).String()
}

func (r *Runner) startPlay(play *event.Play) (string, *value.Dict) {
	if r.job.adhoc {
		return "", nil
	}
	id, name := r.uuidOf("play", play.ID), cmp.Or(strings.TrimSpace(play.Name), play.Pattern)
	r.play, r.task = object("play", name, "play_uuid", id, "play_pattern", play.Pattern), nil
	return "playbook_on_play_start", object("uuid", id, "name", name, "pattern", play.Pattern)
}

func (r *Runner) describeTask(task *event.Task) *value.Dict {
	fields := object("task", strings.TrimPrefix(task.Name, task.Role+" : "), "task_uuid", r.uuidOf("task", task.ID),
		"task_action", task.Action, "resolved_action", cmp.Or(task.Resolved, task.Action), "task_args", "", "task_path", "")
	if task.Pos.IsValid() {
		fields.Set("task_path", value.String(task.Pos.FileLine()))
	}
	if r.console.ShowArgs && !task.NoLog {
		fields.Set("task_args", value.String(taskArgs(task)))
	}
	if task.Role != "" {
		fields.Set("role", value.String(task.Role))
	}
	return fields
}

func (r *Runner) onHost(task *event.Task, host string) *value.Dict {
	return r.describeTask(task).Set("host", value.String(host))
}

func (r *Runner) result(at time.Time, result event.Result) (string, *value.Dict) {
	fields := r.onHost(result.Task, result.Host).Update(object("remote_addr", result.Host,
		"start", runnerTime(result.Started), "end", runnerTime(at), "duration", result.Duration.Seconds()))
	if result.Status != event.Skipped {
		fields.Set("res", runnerResult(result, nil))
	}
	if result.Status == event.Unreachable {
		return "runner_on_unreachable", fields
	}
	if fields.Set("event_loop", value.None); result.Task.LoopWith != "" {
		fields.Set("event_loop", value.String(result.Task.LoopWith))
	}
	switch result.Status {
	case event.Skipped:
		return "runner_on_skipped", fields
	case event.Failed:
		// Ansible gives null for a task that does not set the keyword.
		if fields.Set("ignore_errors", value.None); result.Ignored {
			fields.Set("ignore_errors", value.Bool(true))
		}
		return "runner_on_failed", fields
	}
	return "runner_on_ok", fields
}

// runnerResult is a result as callbacks see it: the event's name says whether it failed or was skipped.
func runnerResult(result event.Result, label value.Value) *value.Dict {
	data := event.Storable(result.Data).Copy()
	data.Delete("failed")
	data.Delete("skipped")
	if label != nil {
		data.Set("_ansible_item_label", label)
	}
	return data
}

func (r *Runner) asyncPoll(poll event.AsyncPoll) (string, *value.Dict) {
	fields := r.onHost(poll.Task, poll.Host).Update(object("jid", poll.JobID,
		"res", object("ansible_job_id", poll.JobID, "started", true, "finished", poll.Finished)))
	switch {
	case poll.Failure:
		return "runner_on_async_failed", fields
	case poll.Finished:
		return "runner_on_async_ok", fields
	}
	return "runner_on_async_poll", fields
}

func runnerStats(recap event.Recap) *value.Dict {
	count := func(of func(event.Stats) int) *value.Dict {
		hosts := value.NewDict()
		for _, stats := range recap.Hosts {
			if n := of(stats); n > 0 {
				hosts.Set(stats.Host, value.Int(n))
			}
		}
		return hosts
	}
	return object(
		"ok", count(func(s event.Stats) int { return s.OK }),
		"changed", count(func(s event.Stats) int { return s.Changed }),
		"dark", count(func(s event.Stats) int { return s.Unreachable }),
		"failures", count(func(s event.Stats) int { return s.Failed }),
		"skipped", count(func(s event.Stats) int { return s.Skipped }),
		"rescued", count(func(s event.Stats) int { return s.Rescued }),
		"ignored", count(func(s event.Stats) int { return s.Ignored }),
		"processed", count(func(event.Stats) int { return 1 }),
		"artifact_data", recap.Unmasked.Dict("_run").Copy(),
	)
}
