// Package trace holds what one engine did in one run, in a form that is the same for Ansible and for muster, and compares two.
package trace

import (
	"cmp"
	"path/filepath"
	"strings"
	"time"
	"unique"

	"muster/internal/base/value"
)

// Run is not masked.
type Run struct {
	// Hosts has each host's results in the order of its tasks.
	Hosts    map[string][]*Result
	Duration time.Duration
	ExitCode int
	// Error says why the run stopped short of its recap.
	Error string
}

// Add appends a result to its host's.
func (r *Run) Add(host string, result *Result) {
	if r.Hosts == nil {
		r.Hosts = map[string][]*Result{}
	}
	r.Hosts[host] = append(r.Hosts[host], result)
}

// Place is where a task is written. The path has no links in it.
type Place struct {
	Path string
	Line int
}

// Task is a place with the name that the task has there.
type Task struct {
	Place
	Name string
}

// key is what pairs a task in two runs. Nobody wrote the one that checks a role's arguments, so each engine places it elsewhere.
func (t Task) key() Place {
	if strings.Contains(t.Name, "Validating arguments against arg spec") {
		return Place{}
	}
	return t.Place
}

// Result is one task on one host.
type Result struct {
	Task
	// Items has one entry for each item of a loop, or else one.
	Items []Item
	Loop  bool
	// Secret says that the task has read a secret.
	NoLog, Secret bool
	// Stops says that the host fails here. Only muster's runs know it.
	Stops bool
	// OnInventory is set for add_host and group_by. Ansible decides whether they change anything after they are traced.
	OnInventory bool
	// Unrendered names the arguments that are expressions, which the engines hold in different forms.
	Unrendered []string
}

// The statuses of an item.
const (
	OK          = "ok"
	Changed     = "changed"
	Skipped     = "skipped"
	Failed      = "failed"
	Unreachable = "unreachable"
)

// Item is one run of a task's action.
type Item struct {
	Status string
	// Msg is only for show, since the engines word many failures differently.
	Msg      string
	Delegate string
	// Args are absent if the action never started.
	Args, Diff Data
}

// Data is a value as JSON. Hosts that have the same one share its memory.
type Data struct{ text unique.Handle[string] }

// Keep returns the Data of a value, which is absent for nil.
func Keep(v value.Value) Data {
	if v == nil {
		return Data{}
	}
	asText := func(odd value.Value) (value.Value, error) { return value.String(value.Text(odd)), nil }
	text, err := value.JSON(v, value.JSONOptions{Default: asText})
	if err != nil {
		return Keep(value.String(value.Repr(v)))
	}
	return Data{unique.Make(text)}
}

// Present is false for the zero Data.
func (d Data) Present() bool { return d != Data{} }

func (d Data) value() value.Value {
	if !d.Present() {
		return nil
	}
	v, _ := value.ParseJSON(d.text.Value())
	return v
}

// NewItem takes a result as the playbook sees it. The arguments are nil if the action never started.
func NewItem(status string, result, args *value.Dict, delegate string) Item {
	item := Item{Status: status}
	if args != nil {
		item.Args, item.Delegate = Keep(args), delegate
	}
	switch status {
	case Changed:
		item.Diff = Keep(shownDiffs(result))
	case Failed, Unreachable:
		item.Msg = result.Text("msg")
	}
	return item
}

// shownDiffs returns what --diff would show. Headers are left out, since they name temporary files.
func shownDiffs(result *value.Dict) value.Value {
	diffs := result.List("diff").Items()
	if one := result.Dict("diff"); one != nil {
		diffs = []value.Value{one}
	}
	var shown []value.Value
	for _, given := range diffs {
		diff, _ := given.(*value.Dict)
		kept := value.NewDict()
		before, hasBefore := diff.Get("before")
		if after, hasAfter := diff.Get("after"); hasBefore && hasAfter && !value.Equal(before, after) {
			kept.Set("before", before).Set("after", after)
		}
		for _, key := range []string{"prepared", "src_binary", "dst_binary", "src_larger", "dst_larger"} {
			if v, found := diff.Get(key); found && value.Truthy(v) {
				kept.Set(key, v)
			}
		}
		if kept.Len() > 0 {
			shown = append(shown, kept)
		}
	}
	switch len(shown) {
	case 0:
		return nil
	case 1:
		return shown[0]
	}
	return value.NewList(shown...)
}

// Places resolves the links in each path once.
type Places map[string]string

// At returns the place of a line.
func (p Places) At(path string, line int) Place {
	if _, known := p[path]; !known {
		resolved, _ := filepath.EvalSymlinks(path)
		p[path] = cmp.Or(resolved, path)
	}
	return Place{p[path], line}
}
