package report

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"muster/internal/base/value"
	"muster/internal/run/event"
)

// RunnerCallback is the stdout callback that ansible-runner asks for.
const RunnerCallback = "awx_display"

// RunnerJob is what ansible-runner says about a job, through the environment.
type RunnerJob struct {
	// Callback is the stdout callback that the job itself asked for, if any.
	Callback string

	dir string
	// ids are AWX's numbers for the job, which every event repeats.
	ids                      *value.Dict
	adhoc                    bool
	omitData, onlyFailedData bool
	maxResult                int
}

// FindRunnerJob returns nil unless ansible-runner has started this process.
func FindRunnerJob(getenv func(string) string) *RunnerJob {
	dir := getenv("AWX_ISOLATED_DATA_DIR")
	if dir == "" {
		return nil
	}
	job := &RunnerJob{
		Callback: getenv("ORIGINAL_STDOUT_CALLBACK"), dir: filepath.Join(dir, "job_events"), ids: value.NewDict(),
		adhoc: getenv("AD_HOC_COMMAND_ID") != "", maxResult: 700000,
		omitData:       strings.EqualFold(getenv("RUNNER_OMIT_EVENTS"), "true"),
		onlyFailedData: strings.EqualFold(getenv("RUNNER_ONLY_FAILED_EVENTS"), "true"),
	}
	for _, name := range []string{"job_id", "ad_hoc_command_id", "project_update_id"} {
		if id, err := strconv.Atoi(getenv(strings.ToUpper(name))); err == nil {
			job.ids.Set(name, value.Int(id))
		}
	}
	if limit, err := strconv.Atoi(getenv("MAX_EVENT_RES")); err == nil {
		job.maxResult = limit
	}
	return job
}

// Runner is the console under ansible-runner. Each event's data goes into a file, and its text goes to
// standard output between two markers, the first of which names that file.
type Runner struct {
	job     *RunnerJob
	stdout  io.Writer
	console *Console
	text    bytes.Buffer
	// run makes the UUIDs of this run's plays and tasks differ from those of any other.
	run uuid.UUID
	// playbook, play and task are the fields that events inherit from what is in progress.
	playbook, play, task *value.Dict
}

// NewRunner returns a sink whose events have the text that a Console with these options shows.
func NewRunner(job *RunnerJob, options Options) *Runner {
	r := &Runner{job: job, stdout: options.Stdout, run: uuid.New()}
	// ansible-runner gives a terminal, but keeps what is written as text.
	options.Stdout, options.Stderr, options.Terminal = &r.text, &r.text, 0
	r.console = NewConsole(options)
	return r
}

// Flush has nothing to do, since each event is written at once.
func (r *Runner) Flush() {}

// Handle writes an event.
func (r *Runner) Handle(at time.Time, e event.Event) { r.Show(at, e, e) }

// Show implements event.Screen. An event's text is all the console that a job has, so that alone is made from shown.
func (r *Runner) Show(at time.Time, e, shown event.Event) {
	switch result := shown.(type) {
	case event.Result:
		result.ShowDiff = r.sendDiff(at, e.(event.Result))
		shown = result
	case event.ItemResult:
		result.ShowDiff = r.sendDiff(at, e.(event.ItemResult).Result)
		shown = result
	}
	r.console.Show(at, e, shown)
	name, fields := r.translate(at, e)
	r.send(at, name, fields)
}

// sendDiff makes a result's diff an event of its own, and reports whether it is still to be shown.
func (r *Runner) sendDiff(at time.Time, result event.Result) bool {
	diff, _ := result.Data.Get("diff")
	if !result.ShowDiff || result.Status != event.OK || diff == nil || r.console.layout == nil {
		return result.ShowDiff
	}
	if result.Changed {
		r.console.mu.Lock()
		r.console.layout.introduce(result.Task)
		r.console.diff(result)
		r.console.mu.Unlock()
	}
	r.send(at, "runner_on_file_diff", r.onHost(result.Task, result.Host).Set("diff", diff))
	return false
}

// send writes the text that the console holds as one event. With no name, ansible-runner takes each line as a verbose event.
func (r *Runner) send(at time.Time, name string, fields *value.Dict) {
	r.console.Flush()
	text := r.text.String()
	r.text.Reset()
	if problem := name == "warning" || name == "deprecated"; problem && text == "" {
		return
	}
	if name != "" {
		if id, err := r.store(at, name, fields); err != nil {
			text += fmt.Sprintf("[WARNING]: The event %s did not reach ansible-runner: %v\n", name, err)
		} else {
			text = marker(`{"uuid": "`+id+`"}`) + text + marker("{}")
		}
	}
	if text != "" {
		_, _ = io.WriteString(r.stdout, text) // a reader that has gone away must not stop the run
	}
}

func (r *Runner) store(at time.Time, name string, fields *value.Dict) (id string, err error) {
	data := value.NewDict().Update(r.playbook).Update(r.play)
	if !fields.Has("task_uuid") {
		data.Update(r.task)
	}
	if !data.Update(fields).Has("uuid") {
		data.Set("uuid", value.String(uuid.NewString()))
	}
	id = data.Text("uuid")
	whole := object("event", name, "uuid", id, "pid", os.Getpid(), "created", runnerTime(at)).Update(r.job.ids)
	for _, key := range []string{"task_uuid", "play_uuid", "playbook_uuid"} {
		if parent := data.Text(key); parent != "" && parent != id {
			whole.Set("parent_uuid", value.String(parent))
			break
		}
	}
	whole.Set("event_data", r.job.allowed(name, data))

	// The file is looked for only once its marker has been read, so it needs no staging.
	if err := os.MkdirAll(r.job.dir, 0o700); err != nil {
		return "", err
	}
	return id, os.WriteFile(filepath.Join(r.job.dir, id+"-partial.json"), []byte(StrictJSON(whole)), 0o600)
}

// allowed returns as much of an event's data as the job wants to keep.
func (job *RunnerJob) allowed(name string, data *value.Dict) *value.Dict {
	failure := slices.Contains([]string{"runner_on_failed", "runner_on_async_failed", "runner_item_on_failed"}, name)
	if job.omitData || job.onlyFailedData && !failure {
		return value.NewDict()
	}
	if result := data.Dict("res"); result != nil && len(value.Repr(result)) > job.maxResult {
		data.Set("res", value.NewDict())
	}
	return data
}

// marker hides JSON in text that a terminal erases again. Ours are short enough to need only one piece.
func marker(json string) string {
	encoded := base64.StdEncoding.EncodeToString([]byte(json))
	return fmt.Sprintf("\x1b[K%s\x1b[%dD\x1b[K", encoded, len(encoded))
}

func runnerTime(t time.Time) string { return strings.TrimSuffix(timestamp(t), "Z") }
