package executor

import (
	"strings"

	"muster/internal/base/value"
)

// itemVars adds to an item's variables those that follow from running it: its results so far, and its connection.
type itemVars struct {
	it *Item
	// judging is set for the conditions on a result.
	judging bool
}

func (s *itemVars) Names() []string { return s.it.Own.Names() }

func (s *itemVars) Lookup(name string) (value.Value, value.Marks, bool) {
	it, profile := s.it, s.it.Env.Profile
	if it.memory != nil {
		it.memory.reads(name, it.Step)
	}
	if it.Task.Projections != nil && it.Task.Projections.Has(name) && it.latest() != nil {
		return it.project(name), 0, true
	}
	if profile.UniformResults && name == it.Task.Register {
		if result, ok := (taskView{it}).Lookup("polymorphic_result"); ok {
			return result, 0, true
		}
	}
	v, marks, found := it.Own.Lookup(name)
	switch {
	case found:
		return v, marks, true
	case name == taskVariable && (s.judging || profile.TaskVariable || it.Task.Projections != nil):
		v = value.DictOver(taskView{it})
	case it.unconnected || !strings.HasPrefix(name, "ansible_"):
	case name == "ansible_delegated_vars":
		v = it.delegatedVars()
	default:
		v = it.implied(name)
	}
	return v, 0, v != nil
}

func (it *Item) delegatedVars() value.Value {
	if !it.knowsDelegate() || it.Outcome.Delegate == nil {
		return nil
	}
	scope, err := it.scopeOf(it.Outcome.Delegate)
	if err != nil {
		return &value.Undefined{Err: err, Broken: true}
	}
	return value.NewDict().Set(it.Outcome.delegateName, value.DictOver(rawVariables{scope}))
}

// rawVariables shows a scope as a dict, whose templates are rendered where they are read.
type rawVariables struct{ scope value.Scope }

func (r rawVariables) Keys() []string { return r.scope.Names() }

func (r rawVariables) Lookup(name string) (value.Value, bool) {
	v, _, ok := r.scope.Lookup(name)
	return v, ok
}
