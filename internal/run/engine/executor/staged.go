package executor

import (
	"cmp"
	"errors"
	"slices"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/connect/remote/turn"
	"muster/internal/project/content"
	"muster/internal/project/playbook"
	"muster/internal/run/action"
	"muster/internal/run/engine/staging"
	"muster/internal/template/jinja"
)

// attemptsWithOwnFiles runs the action so that it reads its own host's variant of what run_once tasks have made.
func (it *Item) attemptsWithOwnFiles(task *action.Task, chosen action.Action) error {
	if chosen.Local && chosen.Traits.Purpose != action.LoadsVariables || it.once == nil && !it.Env.HasOthersFiles(it.Host) {
		return it.attempts(task, chosen)
	}
	task.Args = task.Args.Copy()
	err := it.runJob(it.job(task), task, chosen)
	// What the variants take turns to have at one path is none of the user's files.
	task.Found = slices.DeleteFunc(task.Found, func(path string) bool { return it.Env.Ledger().Made(it.Step.Play.Dir, path) })
	if task.Check && IsUnfetched(err) {
		it.Env.Warnf(it.Task.Pos, "This task is not checked on %s, whose variant of a run_once task's file is fetched only in a real run.", it.Host.Name)
		it.Outcome.Data = value.NewDict().Set("changed", value.Bool(false)).Set("skipped", value.Bool(true)).Set("msg", value.String(err.Error()))
		return nil
	}
	return err
}

// IsUnfetched reports whether a task lacks a file only because check mode has not fetched it.
func IsUnfetched(err error) bool {
	stop, ok := errors.AsType[*staging.Error](err)
	return ok && stop.Unfetched
}

func (it *Item) runJob(job staging.Job, task *action.Task, chosen action.Action) error {
	run, err := it.Env.Ledger().Begin(job, func() error {
		if err := it.takePlaceOnDelegate(task, chosen); err != nil {
			return err
		}
		return turn.Of(it.Ctx).TakeFork(it.Ctx)
	})
	if err != nil {
		return err
	}
	o := &it.Outcome
	ended := false
	// A panic must not keep the other hosts waiting for their turn.
	defer func() {
		if !ended {
			_, _ = run.End(nil)
		}
	}()
	if err := it.attempts(task, chosen); err != nil {
		return err
	}
	ended = true
	if o.Data, err = run.End(o.Data); run.Collision != "" {
		it.warnOfCollision(run.Collision)
	}
	return err
}

func (it *Item) warnOfCollision(path string) {
	if _, warned := it.Env.collisions.LoadOrStore(it.Task.Pos.String(), true); warned {
		return
	}
	if it.Outcome.NoLog {
		path = "file"
	}
	it.Env.Bus.Warn(diag.Warning{
		Pos: it.Task.Pos, Msg: "The variants of this task each write their own " + path + ".",
		Help: "Muster keeps them apart during this run, and sends each host its own. With a path for each, they would not be fetched again on every run.",
	})
}

func (it *Item) job(task *action.Task) staging.Job {
	job := staging.Job{Hosts: []staging.Host{StagingHost(it.Host)}}
	if it.once != nil {
		job = it.once.Job
	}
	job.Task, job.Round = staging.Task{Name: it.Step.Event.Name, Written: it.Task.Title(it.Task.Name.S), Pos: it.Task.Pos.String()}, it.Step.Event.ID
	job.Action, job.Args, job.Check, job.Delegated = task.Action.Name, task.Args, task.Check, task.DelegateTo != ""
	job.Dir = it.Step.Play.Dir
	job.Find = func(folder, name string) (string, error) { return content.FindFile(task.SearchPath, folder, name) }
	job.NamesCPU = it.Task.Loop == nil && it.Eval.Touched().Has(value.CPU)
	if it.Step.Action.Local {
		return job
	}
	if connection := it.Task.Setting(playbook.Connection); connection != nil && value.Text(connection.Value) == "local" {
		job.Delegated = true
	}
	if target, err := it.Target(); err != nil || !target.IsLocal() {
		job.Machine = cmp.Or(it.Outcome.Delegate, it.Host).Name
	}
	return job
}

// noteSkip tells the ledger of a run_once task whose condition is false. A download or an archive whose destination
// may hold another variant's file is fetched or unpacked all the same, and the task still counts as skipped.
func (it *Item) noteSkip() {
	if it.once == nil || it.Step.Action.Local || it.Task.Kind != playbook.ActionTask {
		return
	}
	if job := it.once.Job; len(job.Shared)+len(job.Foreign) == 0 && !it.Env.HasOthersFiles(it.Host) {
		return
	}
	probe := it.fresh()
	probe.Eval.PureOnly = true
	task, _, err := probe.Prepare()
	if err != nil || !it.Env.Ledger().Skipped(probe.job(task), it.checkedPaths()) {
		return
	}
	quiet := it.fresh()
	real, chosen, err := quiet.Prepare()
	if err != nil {
		it.Env.Ledger().Skipped(probe.job(task), nil)
		return
	}
	job := quiet.job(real)
	job.Extra = true
	// A failure counts only for a task that goes on to need the file, and the ledger stops that.
	_ = quiet.runJob(job, real, chosen)
}

// checkedPaths returns the paths that the results in the task's condition are about.
func (it *Item) checkedPaths() (paths []string) {
	var add func(result value.Value)
	add = func(result value.Value) {
		dict, _ := result.(*value.Dict)
		if path := cmp.Or(dict.Dict("stat").Text("path"), dict.Text("dest")); path != "" {
			paths = append(paths, path)
		}
		for item := range dict.List("results").All() {
			add(item)
		}
	}
	for _, condition := range it.Task.When {
		text, _ := condition.(value.Str)
		references, _ := jinja.ExpressionReferences(text)
		for _, r := range references {
			if v, _, found := it.Own.Lookup(r.Name); found && r.Kind == jinja.VariableName && !value.IsLazy(v) {
				add(v)
			}
		}
	}
	return paths
}
