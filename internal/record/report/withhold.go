package report

import (
	"muster/internal/base/value"
	"muster/internal/run/event"
)

// withhold takes out of a result's line what was meant for the playbook, unless a console would print it.
// A key that a task reads into a variable must not end up wherever the lines are collected.
func (j *JSONLines) withhold(r event.Result, fields *value.Dict) {
	data, withheld := withoutInvocation(fields.Dict("data"), j.verbosity), value.NewList()
	failure := !r.Loop && (r.Status == event.Failed || r.Status == event.Unreachable)
	// With a label, a loop may go over what it must not show.
	loopVar := data.Text("ansible_loop_var")
	item, _ := data.Get(loopVar)
	if label, _ := fields.Get("item"); label != nil && item != nil && !value.Equal(label, item) {
		j.labelled[r.Task.ID] = true
	}
	if printed := j.verbosity > 0 || r.ShowData || r.NoLog || failure; !printed {
		for key, v := range data.All() {
			name := value.Text(key)
			hasItems := name == loopVar || name == "ansible_loop" || r.Loop && name == "results"
			if hasItems && j.labelled[r.Task.ID] || isForThePlaybook(r, name, v) {
				withheld.Append(key)
			}
		}
	}
	if fields.Set("data", data); withheld.Len() > 0 {
		data = data.Copy()
		for _, key := range withheld.Items() {
			data.DeleteKey(key)
		}
		fields.Set("data", data).Set("withheld", withheld)
	}
}

func isForThePlaybook(r event.Result, key string, v value.Value) bool {
	switch v.(type) {
	case value.Bool, value.Int, value.Float, value.NoneType:
		return false
	}
	switch key {
	case "ansible_facts":
		return !GathersFacts(r)
	case "results":
		return r.Registered || r.Loop && setsVariables(r.Task)
	case "add_host":
		return true
	case "diff":
		return !r.ShowDiff
	case "skip_reason":
		return false
	}
	return r.Registered
}

// setsVariables reports whether the results of a task hold variables for the playbook, registered or not.
func setsVariables(task *event.Task) bool {
	traits := traitsOf(task)
	return traits.Purpose.SetsHostVariables() || traits.StoresArguments || traits.Fact(task.Args) != ""
}

// withoutInvocation leaves a module's arguments out of its result, and out of a loop's, below -vvv.
func withoutInvocation(data *value.Dict, verbosity int) *value.Dict {
	if verbosity > 2 {
		return data
	}
	items, changed := data.List("results").Map(func(item value.Value) (value.Value, bool) {
		if result, ok := item.(*value.Dict); ok {
			kept := withoutInvocation(result, verbosity)
			return kept, kept != result
		}
		return item, false
	})
	if changed || data.Has("invocation") {
		data = data.Copy()
		data.Delete("invocation")
	}
	if changed {
		data.Set("results", items)
	}
	return data
}
