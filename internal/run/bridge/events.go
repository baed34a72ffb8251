package bridge

import (
	"cmp"
	"strings"

	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/run/event"
)

// message is a call of one method of Audience in callbacks.py, which `event` names.
type message map[string]any

// taskData is what tasks.py makes a Task of.
type taskData struct {
	ID             int      `key:"id"`
	Title          string   `key:"title"`
	Path           string   `key:"path"`
	Role           string   `key:"role"`
	RolePath       string   `key:"role_path"`
	SearchPath     []string `key:"search_path"`
	ResolvedAction string   `key:"resolved_action"`
	Handler        bool     `key:"handler"`
	Loops          bool     `key:"loops"`
	Keywords       message  `key:"keywords"`
}

func describeTask(t *event.Task) taskData {
	return taskData{
		ID: t.ID, Title: t.Name, Path: t.Pos.FileLine(), Role: t.Role, Handler: t.Handler,
		ResolvedAction: strings.TrimPrefix(cmp.Or(t.Resolved, t.Action), fqcn.Legacy+"."),
		Keywords: message{
			"action": t.Action, "args": value.NewDict().Update(t.Args), "tags": t.Tags, "check_mode": t.Check, "no_log": t.NoLog,
		},
	}
}

// playData is what tasks.py makes a Play of.
type playData struct {
	Path     string  `key:"path"`
	Keywords message `key:"keywords"`
}

func describePlay(p *event.Play) playData {
	if p == nil {
		return playData{Keywords: message{}}
	}
	return playData{Path: p.Pos.FileLine(), Keywords: message{
		"name": p.Name, "hosts": []string{p.Pattern}, "strategy": cmp.Or(p.Strategy, "linear"), "check_mode": p.Check,
	}}
}

func describeEvent(e event.Event) []message {
	switch e := e.(type) {
	case event.PlaybookStarted:
		return []message{{"event": "playbook", "path": e.Path}}
	case event.PlayStarted:
		return []message{{"event": "play", "play": describePlay(e.Play), "hosts": e.Play.Hosts}}
	case event.NoHostsMatched:
		return []message{{"event": "plain", "method": "v2_playbook_on_no_hosts_matched"}}
	case event.NoHostsRemaining:
		return []message{{"event": "plain", "method": "v2_playbook_on_no_hosts_remaining"}}
	case event.TaskStarted:
		return []message{{"event": "task", "task": describeTask(e.Task)}}
	case event.HostStarted:
		return []message{{"event": "host", "task": describeTask(e.Task), "host": e.Host}}
	case event.Notified:
		return []message{{"event": "notify", "task": describeTask(&event.Task{Name: e.Handler, Handler: true}), "host": e.Host}}
	case event.Included:
		variables := message{}
		if e.Label != nil {
			variables["_ansible_item_label"] = e.Label
		}
		return []message{{"event": "include", "task": describeTask(e.Task), "path": e.Path, "hosts": e.Hosts, "variables": variables}}
	case event.Result:
		return describeOutcome("v2_runner_on_", e, resultData(e))
	case event.ItemResult:
		return describeOutcome("v2_runner_item_on_", e.Result, resultData(e.Result).Set("_ansible_item_label", value.From(e.Label)))
	case event.Retry:
		data := resultData(e.Result)
		attempts, _ := data.Get("attempts")
		made, _ := attempts.(value.Int)
		return []message{describeResult("v2_runner_retry", e.Result, data.Set("attempts", made).Set("retries", made+value.Int(e.Left)))}
	case event.AsyncPoll:
		return []message{describePoll(e)}
	case event.Recap:
		return []message{describeRecap(e)}
	}
	return nil
}

func resultData(r event.Result) *value.Dict {
	data := value.NewDict().Update(r.Data).Set("_ansible_no_log", value.Bool(r.NoLog))
	if r.ShowData {
		data.Set("_ansible_verbose_always", value.Bool(true))
	}
	if r.DelegatedTo != "" {
		data.Set("_ansible_delegated_vars", value.From(message{"ansible_host": cmp.Or(r.DelegatedAddress, r.DelegatedTo)}))
	}
	return data
}

func describeOutcome(prefix string, r event.Result, data *value.Dict) []message {
	outcome := [...]string{event.OK: "ok", event.Failed: "failed", event.Skipped: "skipped", event.Unreachable: "unreachable"}[r.Status]
	if r.Status == event.Unreachable && prefix == "v2_runner_item_on_" {
		outcome = "failed"
	}
	messages := []message{describeResult(prefix+outcome, r, data)}
	if r.ShowDiff && data.Has("diff") {
		return append([]message{describeResult("v2_on_file_diff", r, data)}, messages...)
	}
	return messages
}

func describeResult(method string, r event.Result, data *value.Dict) message {
	task := describeTask(r.Task)
	task.Keywords["ignore_errors"], task.Keywords["diff"], task.Keywords["delegate_to"] = r.Ignored, r.ShowDiff, orNone(r.DelegatedTo)
	task.Loops = r.Loop
	return message{"event": "result", "method": method, "task": task, "host": r.Host, "data": data, "ignored": r.Ignored}
}

func describePoll(e event.AsyncPoll) message {
	method := "v2_runner_on_async_poll"
	if e.Failure {
		method = "v2_runner_on_async_failed"
	} else if e.Finished {
		method = "v2_runner_on_async_ok"
	}
	data := value.From(message{"ansible_job_id": e.JobID, "started": true, "finished": e.Finished}).(*value.Dict)
	return describeResult(method, event.Result{Task: e.Task, Host: e.Host}, data)
}

func describeRecap(e event.Recap) message {
	hosts := message{}
	for _, s := range e.Hosts {
		hosts[s.Host] = map[string]int{
			"ok": s.OK, "changed": s.Changed, "dark": s.Unreachable, "failures": s.Failed,
			"skipped": s.Skipped, "rescued": s.Rescued, "ignored": s.Ignored,
		}
	}
	return message{"event": "stats", "hosts": hosts, "custom": value.NewDict().Update(e.Unmasked)}
}

// orNone gives Python's None for a setting that is not set.
func orNone[T comparable](setting T) any {
	if setting == *new(T) {
		return nil
	}
	return setting
}
