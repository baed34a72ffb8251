package executor

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"muster/internal/base/compat"
	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/module"
	"muster/internal/project/vars"
	"muster/internal/run/action"
	"muster/internal/run/engine/uncertain"
	"muster/internal/run/event"
)

// Outcome is what a task, or one item of its loop, came to on one host.
type Outcome struct {
	// Data is the result as the playbook sees it.
	Data   *value.Dict
	Status event.Status
	// Err is the cause of a failure on the controller.
	Err            error
	Ignored, NoLog bool
	// Doubt is set with a result that is assumed, if the task may not run at all.
	Doubt uncertain.Doubt

	// Purpose is that of the action, and Args are its rendered arguments.
	Purpose   action.Purpose
	Args      *value.Dict
	Notify    []string
	Cacheable bool
	// Layers are the variables that a Python action has set, under "facts", "included", "set" and "registered".
	Layers *value.Dict

	Delegate      *vars.Host
	DelegateFacts bool

	// Items are set for a loop; LoopVars and Label for each of them. Among the Parts, only an include has its LoopVars apart from Data.
	Items    *Items
	LoopVars *value.Dict
	Label    value.Value

	// Report is set where Env.Compares. Remark is what a Source notes about an item for its own Review.
	Report *Report
	Remark any

	started time.Time
	took    time.Duration
	// itemJudged and itemFails say that isJudged and failsAmongJudged hold for some item of the loop.
	itemJudged, itemFails bool
	// unprepared is set when the task failed before its action could start.
	unprepared                      bool
	ignoreErrors, ignoreUnreachable bool
	// verdicts hold what changed_when and break_when came to.
	verdicts []verdict
	// onlyOutOfRetries is set when the last attempt went well, but `until` was still false.
	onlyOutOfRetries bool
	// final says that the action has given up, and cause is what a module's failure comes from.
	final bool
	cause value.Value

	// These are only for showing the result.
	showData, showDiff                bool
	python, delegateName, delegateVia string
}

// DelegateName is what delegate_to rendered to.
func (o *Outcome) DelegateName() string { return o.delegateName }

func (o *Outcome) Changed() bool { return o.Data.Flag("changed") }

// failed lets failed_when have the last word, even over retries that have run out.
func (o *Outcome) failed() bool {
	if !o.isJudged() {
		return o.Data.Flag("failed")
	}
	if o.Items != nil {
		return o.itemFails
	}
	return o.failsAmongJudged()
}

// failsAmongJudged counts an item that could not be judged too, where Ansible would let its failure pass.
func (o *Outcome) failsAmongJudged() bool {
	return o.Data.Flag("failed_when_result") || o.Data.Flag("failed") && (!o.isJudged() || o.Err != nil)
}

func (o *Outcome) isJudged() bool { return o.itemJudged || o.Data.Has("failed_when_result") }

func (o *Outcome) Facts() *value.Dict {
	if o.Purpose == action.Prints {
		return nil
	}
	if o.Layers.Has("facts") {
		return o.Layers.Dict("facts")
	}
	return o.Data.Dict("ansible_facts")
}

// TakeResult stores an action's result, moving the keys that are meant for the engine into fields.
func (o *Outcome) TakeResult(data *value.Dict) {
	o.Data, o.Err = data, nil
	o.showData = data.Flag("_ansible_verbose_always")
	o.Cacheable, o.Layers = data.Flag("_ansible_facts_cacheable"), data.Dict("_ansible_variables")
	o.cause, _ = data.Delete(module.CauseKey)
	if o.final = data.Flag(action.Final); o.final && !data.Flag("failed") {
		data.Delete("failed")
	}
	o.NoLog = o.NoLog || data.Flag("_ansible_no_log")
	for _, key := range data.Keys() {
		if name := value.Text(key); strings.HasPrefix(name, "_ansible_") {
			data.Delete(name)
		}
	}
}

// overrule applies the verdict of failed_when, and puts aside the exception of a failure that it replaces.
func (o *Outcome) overrule(failed bool, profile *compat.Profile) {
	if o.Data.Flag("failed") && !profile.FailuresWithoutException && (!failed && o.Data.Has("exception") || profile.UniformResults) {
		exception, _ := o.Data.Delete("exception")
		o.Data.Set("failed_when_suppressed_exception", cmp.Or(exception, value.Value(value.String(noTraceback))))
	}
	o.Data.Set("failed", value.Bool(failed)).Set("failed_when_result", value.Bool(failed))
}

const noTraceback = "(traceback unavailable)"

// takeError turns a failure on the controller into a result.
func (o *Outcome) takeError(err error, pos diag.Pos, profile *compat.Profile) {
	o.Data, o.Err, o.showData = module.FailedResult(err), diag.At(pos, err), false
	o.cause, _ = o.Data.Delete(module.CauseKey)
	_, fromModule := errors.AsType[*module.Failure](err)
	_, inArguments := errors.AsType[*module.ArgError](err)
	if !profile.OlderTaskWording && !fromModule && !inArguments {
		o.Data.Set("msg", value.String("Task failed: "+o.Data.Text("msg")))
	}
	if _, unreachable := errors.AsType[*remote.UnreachableError](err); unreachable {
		o.Data.Delete("failed")
		o.Data.Set("unreachable", value.Bool(true))
	}
	// A message may quote a host or a template.
	o.Data = value.Mark(o.Data, value.Unsafe).(*value.Dict)
}

// settle derives the status once the data is final.
func (o *Outcome) settle(profile *compat.Profile) {
	if !o.Data.Has("changed") {
		o.Data.Set("changed", value.Bool(false))
	}
	switch {
	case o.failed():
		o.Status, o.Ignored = event.Failed, o.ignoreErrors
		if o.Items == nil {
			o.noteException(profile)
		}
		if o.cause != nil && o.Err == nil {
			o.Err = fmt.Errorf("Module failed: %s: %s", strings.TrimRight(o.Data.Text("msg"), ". "), value.Text(o.cause))
		}
	case o.Data.Flag("unreachable"):
		o.Status, o.Ignored = event.Unreachable, o.ignoreUnreachable
	case o.Data.Flag("skipped"):
		o.Status = event.Skipped
	}
}

func (o *Outcome) noteException(profile *compat.Profile) {
	if !profile.FailuresWithoutException && !o.Data.Has("exception") {
		o.Data.Set("exception", value.String(noTraceback))
	}
}
