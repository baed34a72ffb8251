package drift

import (
	"cmp"
	"regexp"
	"strings"

	"muster/internal/base/value"
	"muster/internal/run/action"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/keyword"
	"muster/internal/template/jinja"
)

// reading finds out whether an item's outcome rests on variables that are in doubt.
// It evaluates parts of the task once more, without effects, with Unknown in their place.
type reading struct {
	all    *doubts
	it     *executor.Item
	doubts map[string]*doubt
	// read is the widest doubt that the action has really read: in its arguments, its template, or the conditions on its result.
	read *doubt
}

// noting is an item's own scope while its action runs.
type noting struct {
	value.Scope
	*reading
	// listed is set once a plugin has asked for all variables, after which a look-up says nothing.
	listed bool
}

func (n *noting) Names() []string {
	n.listed = true
	return n.Scope.Names()
}

func (n *noting) Lookup(name string) (value.Value, value.Marks, bool) {
	if d := n.doubts[name]; d != nil && !n.listed {
		n.read = wider(n.read, d)
	}
	return n.Scope.Lookup(name)
}

// follow notes what the item reads until stop is called.
func (r *reading) follow() (stop func()) {
	own := r.it.Own
	if len(r.doubts) > 0 {
		r.it.Own = &noting{Scope: own, reading: r}
	}
	return func() { r.it.Own = own }
}

func (r *reading) suppose() (*jinja.Evaluator, *supposing) {
	scope := &supposing{Scope: r.it.Visible, doubts: r.doubts}
	return r.all.evaluator(r.it.Ctx, r.it.Env, scope), scope
}

// holds reports whether conditions may hold, and whether that is open.
func holds(eval *jinja.Evaluator, conditions []value.Value) (may, open bool, err error) {
	may, culprit, err := keyword.Holds(eval, conditions)
	return may, may && culprit != nil, err
}

// skip is for an item whose condition is false. It returns what that is due to, unless a real run is sure to skip it too.
func (r *reading) skip() (due *doubt, forCheckMode bool) {
	eval, scope := r.suppose()
	scope.forReal = true
	may, open, _ := holds(eval, r.it.Task.When)
	if open && scope.read != nil {
		return scope.read, false
	}
	return nil, may && scope.askedMode
}

// leaveOpen returns the doubt that leaves conditions open.
func (r *reading) leaveOpen(conditions []value.Value) *doubt {
	eval, scope := r.suppose()
	if _, open, _ := holds(eval, conditions); open {
		return scope.read
	}
	return nil
}

// arguments returns the doubt about each argument that has one, and whether all can be rendered.
func (r *reading) arguments() (open map[string]*doubt, sound bool) {
	open, sound = map[string]*doubt{}, true
	for name, raw := range r.it.Task.Args.Fields() {
		eval, scope := r.suppose()
		v, err := eval.Resolve(raw)
		if _, unknown := value.FindUnknown(v); unknown && scope.read != nil {
			open[name] = scope.read
		}
		sound = sound && err == nil
	}
	return open, sound
}

// outcome is for an item that has not failed. It returns what that rests on, and the variables that it has put in doubt.
func (r *reading) outcome() (due *doubt, sets map[string]*doubt) {
	if len(r.doubts) == 0 {
		return nil, nil
	}
	due = r.leaveOpen(r.it.Task.When)
	if due != nil {
		sets = allSet(r.it, due)
	} else if r.read != nil && r.it.Outcome.Purpose == action.SetsVariables {
		sets, _ = r.arguments()
		for name, d := range sets {
			sets[name] = &doubt{cause: d.cause, lacks: whole}
		}
	}
	// After a change that is not made there is drift anyway, and what the later tasks make of it is the best that can be said.
	if due = cmp.Or(due, r.read); due != nil && !due.cause.Unjudged {
		due = nil
	}
	return due, sets
}

// allSet puts all the variables of a set_fact in doubt.
func allSet(it *executor.Item, due *doubt) (sets map[string]*doubt) {
	if it.Step.Action.Traits.Purpose == action.SetsVariables {
		sets = map[string]*doubt{}
		for _, name := range it.Task.Args.Names() {
			sets[name] = &doubt{cause: due.cause, lacks: whole}
		}
	}
	return sets
}

var (
	undefined = regexp.MustCompile(`'(\w+)' is undefined`)
	lacksKey  = regexp.MustCompile(`has no (attribute|element)`)
)

// failure returns the doubt that an item's failure is due to, or nil if a real run would fail the same way.
func (r *reading) failure(err error) *doubt {
	if len(r.doubts) == 0 {
		return nil
	}
	it, message := r.it, r.it.Outcome.Data.Text("msg")
	if err = cmp.Or(err, it.Outcome.Err); err != nil {
		message = err.Error()
	}
	if name := undefined.FindStringSubmatch(message); name != nil && r.doubts[name[1]] == nil {
		return nil
	}
	if it.Faults.Loop != nil {
		eval, scope := r.suppose()
		if _, _, err := executor.LoopItems(eval, it.Task); err != nil {
			return nil
		}
		return scope.read
	}
	// A module that fails would do so whenever its condition holds. For `fail` and `assert` the condition is the cause.
	if due := r.leaveOpen(it.Task.When); it.Faults.When != nil || due != nil && it.Step.Action.Traits.Purpose == action.Checks {
		return due
	}
	if r.read == nil {
		return nil
	}
	open, sound := r.arguments()
	switch that, _ := it.Task.Args.Get("that"); {
	case !sound:
		return nil
	case it.Outcome.Purpose == action.Checks && it.Outcome.Args != nil:
		if list, ok := that.(*value.List); ok {
			return r.leaveOpen(list.Items())
		} else if that != nil {
			return r.leaveOpen([]value.Value{that})
		}
		return nil
	case lacksKey.MatchString(message):
	case r.read.lacks == someKeys && len(open) == 0, isAboutOthers(message, it.Outcome.Args, open):
		return nil
	}
	return r.read
}

// isAboutOthers reports whether a message names arguments, but none that is in doubt.
func isAboutOthers(message string, args *value.Dict, open map[string]*doubt) (names bool) {
	for name, v := range args.Fields() {
		if text, _ := value.AsString(v); len(text) > 2 && strings.Contains(message, text) {
			if names = true; open[name] != nil {
				return false
			}
		}
	}
	return names
}
