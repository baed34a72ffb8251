package report

import (
	"fmt"

	"muster/internal/base/value"
	"muster/internal/run/event"
)

// describe returns the name and the keys of an event's JSON line. docs/output.md lists them.
func describe(e event.Event) (string, *value.Dict) {
	switch e := e.(type) {
	case event.RunStarted:
		return "run_started", object("command", e.Command, "muster_version", e.Version, "ansible_version", e.AnsibleVersion,
			"compat", e.Profile, "playbooks", e.Playbooks, "check", e.Check)
	case event.PlaybookStarted:
		return "playbook_started", object("path", e.Path)
	case event.PlayStarted:
		p := e.Play
		return "play_started", object("play", p.ID, "name", p.Name, "source", position(p.Pos), "pattern", p.Pattern,
			"hosts", p.Hosts, "strategy", p.Strategy, "check", p.Check)
	case event.NoHostsMatched:
		return "no_hosts_matched", nil
	case event.NoHostsRemaining:
		return "no_hosts_remaining", nil
	case event.TaskStarted:
		t := e.Task
		return "task_started", object("task", t.ID, "play", t.Play.ID, "name", t.Name, "action", t.Action, "role", t.Role,
			"source", position(t.Pos), "tags", t.Tags, "handler", t.Handler, "check", t.Check)
	case event.HostStarted:
		return "host_started", object("task", e.Task.ID, "host", e.Host)
	case event.Result:
		return "result", describeResult(e)
	case event.ItemResult:
		return "item_result", describeResult(e.Result).Update(object("item", e.Label))
	case event.Retry:
		return "retry", describeResult(e.Result).Update(object("retries_left", e.Left))
	case event.AsyncPoll:
		return "async_poll", object("task", e.Task.ID, "host", e.Host, "job", e.JobID, "finished", e.Finished, "failed", e.Failure)
	case event.Included:
		return "included", object("task", e.Task.ID, "path", e.Path, "hosts", e.Hosts, "item", e.Label)
	case event.Notified:
		return "notified", object("handler", e.Handler, "host", e.Host)
	case event.Warning:
		return "warning", object("message", e.Msg, "help", e.Help, "source", position(e.Pos), "deprecated", e.Deprecated)
	case event.Error:
		return "error", problem(e.Err)
	case event.Message:
		return "message", object("text", e.Text, "verbosity", e.Verbosity)
	case event.Output:
		return "output", object("task", e.Task.ID, "host", e.Host, "stream", e.Stream, "text", e.Data)
	case event.SourceRead:
		return "source_read", object("path", e.Source.Path)
	case event.Facts:
		return "facts", object("host", e.Host, "facts", e.Facts)
	case event.ArtifactUsed:
		return "artifact_used", object("reference", e.Reference, "platform", e.Platform, "digest", e.Digest, "size", e.Size, "hosts", e.Hosts)
	case event.Transfer:
		return "transfer", object("name", e.Name, "host", e.Host, "done", e.Done, "total", e.Total, "finished", e.Finished)
	case event.Record:
		return "record", object("key", e.Key, "type", e.Type, "value", e.Value)
	case event.Label:
		return "label", object("name", e.Name, "removed", e.Remove)
	case event.RunNamed:
		return "run_named", object("name", e.Name)
	case event.Recap:
		return "recap", describeRecap(e)
	case event.Drift:
		return "drift", describeDrift(e)
	case event.RunEnded:
		fields := object("exit_code", e.ExitCode, "interrupted", e.Interrupted)
		if e.Resume != "" {
			fields.Set("resume", value.String(e.Resume))
		}
		return "run_ended", fields
	}
	panic(fmt.Sprintf("report: %T has no JSON form", e))
}

func describeResult(r event.Result) *value.Dict {
	fields := object("task", r.Task.ID, "name", r.Task.Name, "host", r.Host, "status", r.Outcome(), "changed", r.Changed,
		"duration", r.Duration.Seconds(), "data", event.Storable(r.Data))
	if r.DelegatedTo != "" {
		fields.Set("delegated_to", value.String(r.DelegatedTo))
	}
	if r.Python != "" {
		fields.Set("python", value.String(r.Python))
	}
	if r.Err != nil {
		fields.Set("error", problem(r.Err))
	}
	return fields
}

func describeRecap(recap event.Recap) *value.Dict {
	hosts := value.NewDictSize(len(recap.Hosts))
	for _, s := range recap.Hosts {
		hosts.Set(s.Host, object("ok", s.OK, "changed", s.Changed, "unreachable", s.Unreachable, "failed", s.Failed,
			"skipped", s.Skipped, "rescued", s.Rescued, "ignored", s.Ignored))
	}
	return object("hosts", hosts, "custom", recap.Custom, "bytes_fetched", recap.BytesFetched, "bytes_sent", recap.BytesSent)
}
