package spec

import (
	"maps"
	"slices"
	"strings"

	"muster/internal/base/credential"
	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// Action is a task file that an operator runs on a unit, such as a backup.
type Action struct {
	Description string  `json:"description,omitempty"`
	Params      Options `json:"params,omitempty"`
	Results     Options `json:"results,omitempty"`
}

// Actions are an application's, by name.
type Actions map[string]Action

// Names returns the actions' names in order.
func (a Actions) Names() []string { return slices.Sorted(maps.Keys(a)) }

// Named returns an action, or an error that lists those there are.
func (a Actions) Named(name string) (Action, error) {
	if action, found := a[name]; found {
		return action, nil
	}
	return Action{}, unknownName("action", name, a.Names())
}

const actionsDir = "actions/"

// ActionStep returns the step that is an action's task file.
func ActionStep(name string) Step { return Step(actionsDir + name) }

// Action returns the name of the action that a step is, if it is one.
func (s Step) Action() (name string, ok bool) { return strings.CutPrefix(string(s), actionsDir) }

// ParamValues returns every parameter with its type.
func (a Action) ParamValues(given map[string]string) (*value.Dict, error) {
	return a.Params.typed(optionKind{"parameter", "Give it as NAME=VALUE."}, given, nil)
}

// ResultValues checks what an action's tasks have set, and returns every result with its type.
// One in which a secret has been masked is text, whatever its type.
func (a Action) ResultValues(set *value.Dict) (*value.Dict, error) {
	texts, results := map[string]string{}, maps.Clone(a.Results)
	for name, v := range set.Fields() {
		switch v.(type) {
		case *value.List, *value.Dict, value.NoneType:
			return nil, diag.Errorf(diag.Pos{}, "the result %s is a %s", name, v.TypeName()).WithHelp("A result is text, a number or a boolean.")
		}
		texts[name] = value.Text(v)
		if _, declared := results[name]; declared && strings.Contains(texts[name], credential.Mask) {
			results[name] = Option{Type: "string"}
		}
	}
	return results.typed(optionKind{"result", "The action's tasks must set it with set_stats."}, texts, nil)
}

func (s section) actions() Actions {
	all := Actions{}
	for _, name := range s.names("an action") {
		action := s.child(name)
		action.allow("description", "params", "results")
		all[name] = Action{action.text("description"), action.child("params").options("a parameter"), action.child("results").options("a result")}
	}
	return all
}
