// Package eventtest plays made-up runs to sinks, for their tests.
package eventtest

import (
	"fmt"
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/run/event"
)

// Hostile is text that must stay text on a page and in a terminal.
const Hostile = "<script>window.pwned=1</script>\"'><img src=x onerror=window.pwned=1>\x1b[2J\u009b\xff"

// Playbook is the source of every made-up run.
const Playbook = `- name: Web servers
  hosts: all
  tasks:
    - name: Write the settings  # read at start-up
      copy:
        content: "port={{ port }}"
        dest: /etc/app.conf

    - name: Start
      command: /bin/start
`

// Run emits one play, task by task.
type Run struct {
	*event.Bus
	Play *event.Play
	Task *event.Task
	// begun counts the tasks of each name.
	begun map[string]int
}

// Start opens a run and its play.
func Start(sinks ...event.Sink) *Run { return StartFrom(Playbook, sinks...) }

// StartFrom is Start with the given text as the playbook.
func StartFrom(playbook string, sinks ...event.Sink) *Run {
	source := &diag.Source{Path: "/srv/site.yml", Text: playbook}
	r := &Run{Bus: event.NewBus(sinks...), Task: &event.Task{}, begun: map[string]int{}}
	r.Play = &event.Play{ID: 1, Address: event.PlayAddress("Web servers", 0), Name: "Web servers", Pos: diag.Pos{Src: source, Line: 1, Col: 3}, Pattern: "all", Strategy: "linear"}
	r.Emit(event.RunStarted{Command: []string{"muster", "playbook", "site.yml"}, Version: "1.0", AnsibleVersion: "2.20.3", Playbooks: []string{"site.yml"}})
	r.Emit(event.PlayStarted{Play: r.Play})
	return r
}

// Begin opens a task written at a line of the playbook.
func (r *Run) Begin(name, action string, line int32) {
	r.Task = &event.Task{
		ID: r.Task.ID + 1, Play: r.Play, Address: r.Play.Address.Step(name, r.begun[name]),
		Name: name, Action: action, Pos: diag.Pos{Src: r.Play.Pos.Src, Line: line, Col: 7},
	}
	r.begun[name]++
	r.Emit(event.TaskStarted{Task: r.Task})
}

// Result returns a result of the current task, for the caller to adjust and emit.
func (r *Run) Result(host string, status event.Status, data string) event.Result {
	dict := Data(data)
	return event.Result{
		Task: r.Task, Host: host, Status: status, Changed: dict.Flag("changed"), Data: dict,
		Started: time.Now(), Duration: time.Millisecond,
	}
}

// Finish emits a result of the current task.
func (r *Run) Finish(host string, status event.Status, data string) {
	r.Emit(r.Result(host, status, data))
}

// End closes the run.
func (r *Run) End(exitCode int) { r.Emit(event.RunEnded{ExitCode: exitCode}) }

// Data reads a JSON object.
func Data(text string) *value.Dict {
	v, err := value.ParseJSON(text)
	if err != nil {
		panic(err)
	}
	return v.(*value.Dict)
}

// Mixed plays a failed run on web1 and web2 that has one of everything, Hostile text included.
func Mixed(sinks ...event.Sink) {
	r := Start(sinks...)
	r.Emit(event.Label{Name: "prod"})
	r.Emit(event.Facts{Host: "web1", Facts: Data(`{"ansible_architecture": "aarch64", "ansible_env": {"TOKEN": "from-the-environment"}}`)})
	r.Emit(event.SourceRead{Source: &diag.Source{Path: "/srv/vault.yml", Text: "from-the-vault", Secret: true}})
	r.Begin("Write the settings", "copy", 4)
	r.Finish("web1", event.OK, `{"changed": true, "diff": {"before": "port=1\n", "after": "port=2\n"}}`)
	r.Finish("web2", event.OK, `{"changed": false}`)
	r.Begin("Start "+Hostile, "command", 9)
	r.Finish("web1", event.Skipped, `{"skip_reason": "Conditional result was False"}`)
	failure := r.Result("web2", event.Failed, `{"msg": "non-zero return code", "rc": 1}`)
	failure.Data.Set("stdout", value.String(Hostile))
	r.Emit(failure)
	r.Emit(event.ArtifactUsed{Reference: "app:1", Platform: "linux/arm64", Digest: "sha256:aa", Size: 2000, Hosts: []string{"web1"}})
	r.Emit(event.Record{Key: "commit", Type: "url", Value: value.String("javascript:window.pwned=1")})
	r.Warn(diag.Warning{Msg: Hostile})
	r.Emit(event.Recap{Hosts: []event.Stats{{Host: "web2", OK: 1, Failed: 1}, {Host: "web1", OK: 1, Changed: 1, Skipped: 1}}})
	r.End(2)
}

// Large plays a run with a typical result for each task on each host. The last one fails.
func Large(hosts, tasks int, sinks ...event.Sink) {
	r := Start(sinks...)
	result := r.Result("", event.OK, `{"changed": false, "path": "/etc/app/conf.d/10-main.conf", "state": "file", "uid": 0, "gid": 0,
		"owner": "root", "group": "root", "mode": "0644", "size": 1234, "checksum": "da39a3ee5e6b4b0d3255bfef95601890afd80709"}`)
	for task := range tasks {
		r.Begin(fmt.Sprint("Step ", task), "copy", 4)
		for host := range hosts {
			if result.Task, result.Host = r.Task, fmt.Sprintf("web%05d", host); task == tasks-1 && host == hosts-1 {
				result.Status = event.Failed
			}
			r.Emit(result)
		}
	}
	r.End(2)
}
