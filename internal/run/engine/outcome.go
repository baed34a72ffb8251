package engine

import (
	"errors"
	"slices"
	"strings"
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/module"
	"muster/internal/project/vars"
	"muster/internal/run/event"
)

// The actions whose ansible_facts are variables of another rank than facts.
const (
	setFact     = "ansible.builtin.set_fact"
	includeVars = "ansible.builtin.include_vars"
)

// outcome is what a task, or one item of its loop, came to on one host.
type outcome struct {
	// data is the result as the playbook sees it.
	data   *value.Dict
	status event.Status
	// err is the cause of a failure on the controller.
	err     error
	started time.Time
	// unprepared is set when the task failed before its action could start.
	unprepared bool

	ignored, noLog, showData, showDiff bool
	ignoreErrors, ignoreUnreachable    bool

	// action is the full name of what ran, and args its rendered arguments.
	action    string
	args      *value.Dict
	python    string
	notify    []string
	cacheable bool

	delegate                  *vars.Host
	delegateName, delegateVia string
	delegateFacts             bool

	// items are set for a loop; loopVars and label for each of them.
	items    []*outcome
	loopVars *value.Dict
	label    value.Value

	// In a rehearsal, doubt is what decides whether the task runs, and ownDoubt the same within the branch that it is in.
	doubt, ownDoubt *value.Unknown
}

// parts returns the items of a loop, or else the outcome itself.
func (o *outcome) parts() []*outcome {
	if o.items != nil {
		return o.items
	}
	return []*outcome{o}
}

func (o *outcome) changed() bool { return o.data.Flag("changed") }

// failed lets failed_when have the last word, even over retries that have run out.
func (o *outcome) failed() bool {
	judged := func(part *outcome) bool { return part.data.Has("failed_when_result") }
	if !slices.ContainsFunc(o.parts(), judged) {
		return o.data.Flag("failed")
	}
	// An item that could not be judged still counts, where Ansible would let its failure pass.
	return slices.ContainsFunc(o.parts(), func(part *outcome) bool {
		return part.data.Flag("failed_when_result") || part.data.Flag("failed") && (!judged(part) || part.err != nil)
	})
}

func (o *outcome) facts() *value.Dict {
	if o.action == "ansible.builtin.debug" {
		return nil
	}
	return o.data.Dict("ansible_facts")
}

// registered is the result as `register` keeps it.
func (o *outcome) registered() *value.Dict {
	if !o.data.Has("invocation") {
		return o.data
	}
	data := o.data.Copy()
	data.Delete("invocation")
	return data
}

// takeResult stores an action's result, moving the keys that are meant for the engine into fields.
func (o *outcome) takeResult(data *value.Dict) {
	o.data, o.err = data, nil
	o.showData = data.Flag("_ansible_verbose_always")
	o.cacheable = data.Flag("_ansible_facts_cacheable")
	o.noLog = o.noLog || data.Flag("_ansible_no_log")
	for _, key := range data.Keys() {
		if name := value.Text(key); strings.HasPrefix(name, "_ansible_") {
			data.Delete(name)
		}
	}
}

// takeError turns a failure on the controller into a result.
func (o *outcome) takeError(err error, pos diag.Pos, olderWording bool) {
	o.data, o.err, o.showData = module.FailedResult(err), diag.At(pos, err), false
	_, fromModule := errors.AsType[*module.Failure](err)
	_, inArguments := errors.AsType[*module.ArgError](err)
	if !olderWording && !fromModule && !inArguments {
		o.data.Set("msg", value.String("Task failed: "+o.data.Text("msg")))
	}
	if _, unreachable := errors.AsType[*remote.UnreachableError](err); unreachable {
		o.data.Delete("failed")
		o.data.Set("unreachable", value.Bool(true))
	}
	// A message may quote a host or a template.
	o.data = value.Mark(o.data, value.Unsafe).(*value.Dict)
}

// settle derives the status once the data is final.
func (o *outcome) settle(withoutException bool) {
	if !o.data.Has("changed") {
		o.data.Set("changed", value.Bool(false))
	}
	switch {
	case o.failed():
		o.status, o.ignored = event.Failed, o.ignoreErrors
		if !withoutException && o.items == nil && !o.data.Has("exception") {
			o.data.Set("exception", value.String("(traceback unavailable)"))
		}
	case o.data.Flag("unreachable"):
		o.status, o.ignored = event.Unreachable, o.ignoreUnreachable
	case o.data.Flag("skipped"):
		o.status = event.Skipped
	}
}

// summary is the outcome of a whole loop.
func summary(items []*outcome) *outcome {
	results := value.NewList()
	all := &outcome{items: items, data: value.NewDict().Set("results", results), ignoreErrors: true, ignoreUnreachable: true}
	for _, item := range items {
		results.Append(item.data)
		all.gather("warnings", item.data)
		all.gather("deprecations", item.data)
		all.noLog, all.showDiff = all.noLog || item.noLog, all.showDiff || item.showDiff
		all.ignoreErrors = all.ignoreErrors && (item.status != event.Failed || item.ignored)
		all.ignoreUnreachable = all.ignoreUnreachable && (item.status != event.Unreachable || item.ignored)
		if item.python != "" {
			all.python = item.python
		}
	}
	some := func(status event.Status) bool {
		return slices.ContainsFunc(items, func(o *outcome) bool { return o.status == status })
	}
	skipped, msg := !some(event.OK) && !some(event.Failed) && !some(event.Unreachable), "All items completed"
	all.data.Set("skipped", value.Bool(skipped))
	if slices.ContainsFunc(items, (*outcome).changed) {
		all.data.Set("changed", value.Bool(true))
	}
	if some(event.Unreachable) {
		all.data.Set("unreachable", value.Bool(true))
	}
	if slices.ContainsFunc(items, func(o *outcome) bool { return o.data.Flag("failed") }) {
		all.data.Set("failed", value.Bool(true))
		msg = "One or more items failed"
	} else if skipped {
		msg = "All items skipped"
	}
	all.data.Set("msg", value.String(msg))
	return all
}

// gather moves a list from an item's result to the loop's.
func (o *outcome) gather(key string, item *value.Dict) {
	if more := item.List(key); more.Len() > 0 {
		item.Delete(key)
		o.data.Set(key, value.NewList(slices.Concat(o.data.List(key).Items(), more.Items())...))
	}
}
