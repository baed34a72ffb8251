package ara

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"muster/internal/base/value"
	"muster/internal/record/history/keep"
	"muster/internal/record/report"
	"muster/internal/run/event"
)

const sendInterval = 100 * time.Millisecond

// Recorder is the sink that sends a run to an ARA server, in the background, as one ARA playbook.
// It takes its events from a keep.Sieve.
type Recorder struct {
	*event.Queue
	client
	cancel context.CancelFunc

	playbook     int64
	labels       []string
	plays, tasks map[int]*step // by the event's ID
	// passes holds the tasks of the current play by their keys: ARA has one task for all hosts, whatever the strategy.
	passes map[keep.TaskKey]*step
	// open are the plays and tasks that ARA still shows as running.
	open                  []*step
	hosts, files, records map[string]int64
	// early holds the events that came before the run started.
	early []event.Timed
}

// step is a play or a task.
type step struct {
	kind  string
	id    int64
	name  string
	ended time.Time
}

// NewRecorder starts to record.
func NewRecorder(server Server) *Recorder {
	ctx, cancel := context.WithCancel(context.Background())
	r := &Recorder{
		client: newClient(ctx, server), cancel: cancel,
		plays: map[int]*step{}, tasks: map[int]*step{}, passes: map[keep.TaskKey]*step{},
		hosts: map[string]int64{}, files: map[string]int64{}, records: map[string]int64{},
	}
	// One event at a time, so that a run which waits for a slow server moves on steadily.
	r.Queue = event.NewQueue(sendInterval, 1, func(batch []event.Timed) error {
		for _, timed := range batch {
			r.apply(timed.At, timed.Event)
		}
		return r.err
	})
	return r
}

// ID waits for the server to number the run. It returns zero if the server has failed to.
func (r *Recorder) ID(ctx context.Context) int64 {
	return r.Inspect(ctx, func() int64 { return r.playbook })
}

// Close waits until the server has the whole run, or ctx ends.
func (r *Recorder) Close(ctx context.Context) error {
	defer r.cancel()
	defer context.AfterFunc(ctx, r.cancel)()
	if err := r.Queue.Close(); err != nil {
		return fmt.Errorf("this run was not fully recorded at %s: %w", r.URL, err)
	}
	return nil
}

func (r *Recorder) apply(at time.Time, e event.Event) {
	if _, starts := e.(keep.RunStarted); r.playbook == 0 && !starts {
		r.early = append(r.early, event.Timed{At: at, Event: e})
		return
	}
	switch e := e.(type) {
	case keep.RunStarted:
		r.start(at, e)
	case keep.File:
		r.fileText(e)
	case event.PlayStarted:
		r.finishSteps()
		r.play(at, e.Play)
	case event.TaskStarted:
		r.task(at, e.Task)
	case event.HostStarted:
		r.named(r.task(at, e.Task), e.Task, cmp.Or(e.Name, e.Task.NameOn(e.Host)))
	case keep.Result:
		r.result(at, e)
	case event.Facts:
		r.update("hosts", r.host(e.Host), fields{"facts": raw(report.Stored(e.Facts))})
	case event.Record:
		r.record(e)
	case event.Label:
		e.Name = short(e.Name)
		r.labels = e.Apply(r.labels)
		r.update("playbooks", r.playbook, fields{"labels": r.labels})
	case event.RunNamed:
		r.update("playbooks", r.playbook, fields{"name": short(e.Name)})
	case event.Recap:
		for _, s := range e.Hosts {
			r.update("hosts", r.host(s.Host), fields{"ok": s.OK, "changed": s.Changed, "failed": s.Failed, "skipped": s.Skipped, "unreachable": s.Unreachable})
		}
	case event.RunEnded:
		r.finishSteps()
		status := "completed"
		if e.ExitCode != 0 && e.ExitCode != event.ExitDrift {
			status = "failed"
		}
		r.update("playbooks", r.playbook, fields{"status": status, "ended": at})
	}
}

func (r *Recorder) start(at time.Time, e keep.RunStarted) {
	path := "Ad-Hoc"
	if len(e.Playbooks) > 0 {
		path, _ = filepath.Abs(e.Playbooks[0])
	}
	controller, _ := os.Hostname()
	r.playbook = r.create("playbooks", fields{
		"path": short(path), "status": "running", "started": at, "controller": controller, "user": report.UserName(),
		"ansible_version": short(e.AnsibleVersion), "client_version": short("muster " + e.Version),
		"arguments": fields{"command": e.Command, "check": e.Check, "args": e.Playbooks, "history_results": e.Kept},
	})
	early := r.early
	r.early = nil
	for _, timed := range early {
		r.apply(timed.At, timed.Event)
	}
}

// file returns a file's number. ARA wants a file for every task, and some text in every file.
func (r *Recorder) file(path string) int64 {
	if r.files[path] == 0 {
		r.files[path] = r.create("files", fields{"playbook": r.playbook, "path": short(cmp.Or(path, "(no file)")), "content": "# The text of this file was not kept."})
	}
	return r.files[path]
}

func (r *Recorder) fileText(file keep.File) {
	id := r.file(file.Source.Path)
	if file.Text == nil {
		return
	}
	if text, extent := file.Text(); extent != keep.NoText && strings.TrimSpace(text) != "" {
		r.update("files", id, fields{"content": text})
	}
}

func (r *Recorder) host(name string) int64 {
	if r.hosts[name] == 0 {
		r.hosts[name] = r.create("hosts", fields{"playbook": r.playbook, "name": short(name)})
	}
	return r.hosts[name]
}

func (r *Recorder) begin(kind string, at time.Time, body fields) *step {
	var uuid [16]byte
	_, _ = rand.Read(uuid[:])
	body["playbook"], body["uuid"], body["status"], body["started"] = r.playbook, hex.EncodeToString(uuid[:]), "running", at
	s := &step{kind: kind, id: r.create(kind, body), ended: at}
	r.open = append(r.open, s)
	return s
}

func (r *Recorder) finishSteps() {
	for _, s := range r.open {
		r.update(s.kind, s.id, fields{"status": "completed", "ended": s.ended})
	}
	r.open = nil
	clear(r.passes)
}

func (r *Recorder) play(at time.Time, play *event.Play) *step {
	if r.plays[play.ID] == nil {
		r.plays[play.ID] = r.begin("plays", at, fields{"name": short(play.Name)})
	}
	return r.plays[play.ID]
}

func (r *Recorder) task(at time.Time, task *event.Task) *step {
	if known := r.tasks[task.ID]; known != nil {
		return known
	}
	key := keep.KeyOf(task)
	if r.passes[key] == nil {
		r.passes[key] = r.begin("tasks", at, fields{
			"play": r.play(at, task.Play).id, "file": r.file(task.Pos.Path()), "lineno": task.Pos.Line, "name": report.InertLine(task.Name),
			"action": short(task.Action), "tags": append([]string{}, task.Tags...), "handler": task.Handler,
		})
		r.passes[key].name = task.Name
	}
	r.tasks[task.ID] = r.passes[key]
	r.named(r.passes[key], task, task.Name)
	return r.passes[key]
}

// named gives a task its name as written once it has had two, since ARA shows one name for all results.
func (r *Recorder) named(s *step, task *event.Task, name string) {
	if name != s.name && task.Written != "" && task.Written != s.name {
		s.name = task.Written
		r.update(s.kind, s.id, fields{"name": report.InertLine(s.name)})
	}
}

func (r *Recorder) result(at time.Time, e keep.Result) {
	play, task := r.play(at, e.Task.Play), r.task(at, e.Task)
	play.ended, task.ended = at, at
	delegates := []int64{}
	if e.DelegatedTo != "" {
		delegates = append(delegates, r.host(e.DelegatedTo))
	}
	statuses := [...]string{event.OK: "ok", event.Failed: "failed", event.Skipped: "skipped", event.Unreachable: "unreachable"}
	content := report.Stored(e.Data)
	if e.Kept != keep.Full {
		content.Set("muster_kept", value.String(string(e.Kept)))
	}
	r.create("results", fields{
		"playbook": r.playbook, "play": play.id, "task": task.id, "host": r.host(e.Host), "delegated_to": delegates,
		"content": raw(content), "status": statuses[e.Status], "changed": e.Changed, "ignore_errors": e.Ignored,
		"started": at.Add(-e.Duration), "ended": at,
	})
}

func (r *Recorder) record(e event.Record) {
	body := fields{"playbook": r.playbook, "key": short(e.Key), "type": e.Type, "value": raw(report.StoredValue(e.Value))}
	if id := r.records[e.Key]; id != 0 {
		r.update("records", id, body)
	} else {
		r.records[e.Key] = r.create("records", body)
	}
}

func raw(v value.Value) json.RawMessage { return json.RawMessage(report.StrictJSON(v)) }

// short fits a name into ARA's columns, which take 1 to 255 characters.
func short(name string) string {
	runes := []rune(cmp.Or(strings.TrimSpace(report.InertLine(name)), "-"))
	return string(runes[:min(len(runes), 255)])
}
