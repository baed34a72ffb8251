package engine

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/diskcache"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/connect/remote/turn"
	"muster/internal/project/config"
	"muster/internal/project/content"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/action"
	"muster/internal/run/engine/staging"
	"muster/internal/template/jinja"
)

func stagingHost(h *vars.Host) staging.Host {
	return staging.Host{Name: h.Name, CPU: staging.CPUOf(h.Architecture())}
}

// ledger returns the record of variants' files, with what earlier runs of the playbook have left.
func (e *Engine) ledger() *staging.Ledger {
	e.recall.Do(func() {
		if e.Config.RunOnce != RunOnceWarn {
			e.staged.Recall(diskcache.At(config.CacheDir(), "variants-v1", e.Vars.PlaybookDir()))
		}
	})
	return &e.staged
}

// concerns reports whether any file was made for other hosts than this one.
func (e *Engine) concerns(h *vars.Host) bool {
	return !e.ledger().IsEmpty() && e.staged.Concerns(stagingHost(h))
}

// conditionHolds evaluates the task's `when`.
func (it *item) conditionHolds() (bool, value.Value, error) {
	if it.once == nil || it.once.namesake == nil {
		return holds(it.eval, it.task.When)
	}
	// "On the first host only" must not keep a variant from running.
	names := value.NewDict()
	for _, name := range []string{"inventory_hostname", "inventory_hostname_short", "ansible_host", "ansible_hostname", "ansible_fqdn"} {
		if v, _, found := it.once.namesake.variable(name); found {
			names.Set(name, v)
		}
	}
	return holds(it.eval.With(names), it.task.When)
}

// attemptsWithOwnFiles runs the action so that it reads its own host's variant of what run_once tasks have made.
func (it *item) attemptsWithOwnFiles(task *action.Task, chosen action.Action) error {
	if chosen.Local && task.Action.Name != includeVars || it.once == nil && !it.concerns(it.host.vars) {
		return it.attempts(task, chosen)
	}
	task.Args = task.Args.Copy()
	it.notifyOnce()
	err := it.runJob(it.job(task), task, chosen)
	if task.Check && isUnfetched(err) {
		it.warnf(it.task.Pos, "This task is not checked on %s, whose variant of a run_once task's file is fetched only in a real run.", it.host.name)
		it.outcome.data = value.NewDict().Set("changed", value.Bool(false)).Set("skipped", value.Bool(true)).Set("msg", value.String(err.Error()))
		return nil
	}
	return err
}

func isUnfetched(err error) bool {
	stop, ok := errors.AsType[*staging.Error](err)
	return ok && stop.Unfetched
}

func (it *item) runJob(job staging.Job, task *action.Task, chosen action.Action) error {
	run, err := it.staged.Begin(job, func() error {
		if err := it.takePlaceOnDelegate(task, chosen); err != nil {
			return err
		}
		return turn.Of(it.ctx).TakeFork(it.ctx)
	})
	if err != nil {
		return err
	}
	o := &it.outcome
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
	if o.data, err = run.End(o.data); run.Collision != "" {
		it.warnOfCollision(run.Collision)
	}
	return err
}

func (it *item) warnOfCollision(path string) {
	if _, warned := it.warned.LoadOrStore("collision at "+it.task.Pos.String(), true); warned {
		return
	}
	if it.outcome.noLog {
		path = "file"
	}
	it.Bus.Warn(diag.Warning{
		Pos: it.task.Pos, Msg: "The variants of this task each write their own " + path + ".",
		Help: "Muster keeps them apart during this run, and sends each host its own. With a path for each, they would not be fetched again on every run.",
	})
}

func (it *item) job(task *action.Task) staging.Job {
	job := staging.Job{Hosts: []staging.Host{stagingHost(it.host.vars)}}
	if it.once != nil {
		job = it.once.job
	}
	job.Task, job.Round = staging.Task{Name: it.event.Name, Written: it.task.Title(it.task.Name.S), Pos: it.task.Pos.String()}, it.event.ID
	job.Action, job.Args, job.Check, job.Delegated = task.Action.Name, task.Args, task.Check, task.DelegateTo != ""
	job.Dir, job.Find = it.play.Dir, task.FindFile
	job.NamesCPU = it.task.Loop == nil && it.eval.Touched().Has(value.CPU)
	if it.action.Local {
		return job
	}
	if connection := it.task.Setting(playbook.Connection); connection != nil && value.Text(connection.Value) == "local" {
		job.Delegated = true
	}
	if target, err := it.Target(); err != nil || !target.IsLocal() {
		job.Machine = cmp.Or(it.outcome.delegate, it.host.vars).Name
	}
	return job
}

// noteSkip tells the ledger of a run_once task whose condition is false. A download or an archive whose destination
// may hold another variant's file is fetched or unpacked all the same, and the task still counts as skipped.
func (it *item) noteSkip() {
	if it.once == nil || it.action.Local || it.task.Kind != playbook.ActionTask {
		return
	}
	if job := it.once.job; len(job.Shared)+len(job.Foreign) == 0 && !it.concerns(it.host.vars) {
		return
	}
	probe := it.newItem(it.local, it.outcome.loopVars)
	probe.eval.PureOnly = true
	task, _, err := probe.prepare()
	if err != nil || !it.staged.Skipped(probe.job(task), it.checkedPaths()) {
		return
	}
	quiet := it.newItem(it.local, it.outcome.loopVars)
	quiet.outcome.noLog = it.outcome.noLog
	real, chosen, err := quiet.prepare()
	if err != nil {
		it.staged.Skipped(probe.job(task), nil)
		return
	}
	job := quiet.job(real)
	job.Extra = true
	// A failure counts only for a task that goes on to need the file, and the ledger stops that.
	_ = quiet.runJob(job, real, chosen)
}

// checkedPaths returns the paths that the results in the task's condition are about.
func (it *item) checkedPaths() (paths []string) {
	var add func(result value.Value)
	add = func(result value.Value) {
		dict, _ := result.(*value.Dict)
		if path := cmp.Or(dict.Dict("stat").Text("path"), dict.Text("dest")); path != "" {
			paths = append(paths, path)
		}
		for _, item := range dict.List("results").Items() {
			add(item)
		}
	}
	for _, condition := range it.task.When {
		text, _ := condition.(value.Str)
		references, _ := jinja.ExpressionReferences(text)
		for _, r := range references {
			if v, _, found := it.own.Lookup(r.Name); found && r.Kind == jinja.VariableName && !value.IsLazy(v) {
				add(v)
			}
		}
	}
	return paths
}

func stopsDelivery(o *outcome) bool {
	return slices.ContainsFunc(o.parts(), func(part *outcome) bool {
		_, stops := errors.AsType[*staging.Error](part.err)
		return stops
	})
}

// stagedLookups has the lookups that read files read their host's own.
type stagedLookups struct {
	jinja.Plugins
	engine *Engine
}

func (s stagedLookups) Lookup(name string) (jinja.Lookup, bool, error) {
	lookup, found, err := s.Plugins.Lookup(name)
	short := fqcn.Short(name)
	if !found || s.engine.ledger().IsEmpty() || !slices.Contains([]string{"file", "unvault", "template", "ini", "csvfile", "pipe", "lines", "fileglob"}, short) {
		return lookup, found, err
	}
	run := lookup.Run
	lookup.Run = func(c *jinja.Call, terms []value.Value, options *value.Dict) ([]value.Value, error) {
		h, concerned := s.reader(c.Evaluator.Scope())
		if !concerned {
			return run(c, terms, options)
		}
		if short == "fileglob" {
			found, err := run(c, terms, options)
			return slices.DeleteFunc(found, func(path value.Value) bool {
				return s.engine.staged.IsOthers(h, s.engine.Vars.PlaybookDir(), value.Text(path))
			}), err
		}
		own, err := s.ownTerms(c.Evaluator.Scope(), h, short, terms, options)
		if s.engine.Check && isUnfetched(err) {
			own = terms
		} else if err != nil {
			return nil, err
		}
		return run(c, own, options)
	}
	return lookup, true, nil
}

// reader returns the host for which a lookup runs, and whether any file was made for others.
func (s stagedLookups) reader(scope value.Scope) (h staging.Host, concerned bool) {
	v, _, found := scope.Lookup(readerVariable)
	if !found {
		v, _, _ = scope.Lookup("inventory_hostname")
	}
	name, _ := value.AsString(v)
	if name == "" || !s.engine.concerns(s.engine.Vars.Host(name)) {
		return h, false
	}
	return stagingHost(s.engine.Vars.Host(name)), true
}

func (s stagedLookups) ownTerms(scope value.Scope, h staging.Host, lookup string, terms []value.Value, options *value.Dict) ([]value.Value, error) {
	ledger, dir := &s.engine.staged, s.engine.Vars.PlaybookDir()
	searchPath, _, _ := scope.Lookup("ansible_search_path")
	folder, known := map[string]string{"file": "files", "unvault": "files", "template": "templates"}[lookup]
	if !known {
		return terms, ledger.CheckLine(h, dir, strings.Join(append(texts(value.NewList(terms...)), options.Text("file")), " "))
	}
	terms = slices.Clone(terms)
	for i, term := range terms {
		if found, err := content.FindFile(append(texts(searchPath), dir), folder, value.Text(term)); err == nil {
			own, err := ledger.Source(h, dir, found)
			if err != nil {
				return nil, err
			}
			if own != found {
				terms[i] = value.String(own)
			}
		}
	}
	return terms, nil
}
