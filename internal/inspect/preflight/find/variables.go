package find

import (
	"strings"

	"muster/internal/base/credential"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/inspect/preflight"
	"muster/internal/run/engine/rehearsal"
	"muster/internal/run/event"
	"muster/internal/template/jinja"
)

const (
	maxVariables = 12
	maxValue     = 200
	// maxTraced bounds the templates that are rendered to explain one reference.
	maxTraced = 2000
)

// tracer follows the templates that built a reference back to their variables.
type tracer struct {
	visit     *rehearsal.Visit
	reference string
	// logins holds what stands before the @ in the task's addresses.
	logins string
	seen   map[string]bool
	budget int
	found  []preflight.Variable
}

// variablesOf explains one of the task's references. A command line has more in it than the reference,
// so only the variables that show there count.
func (s *search) variablesOf(reference string) []preflight.Variable {
	t := &tracer{visit: s.visit, reference: reference, seen: map[string]bool{}, budget: maxTraced}
	for _, option := range s.traits.OptionsThat(module.Names) {
		for _, name := range option.Spellings() {
			t.noteLogins(s.args.Text(name))
		}
		t.follow(s.written(option), !s.hasCommand)
	}
	t.follow(s.visit.Written.ArgsTemplate, false)
	return t.found
}

func (t *tracer) noteLogins(text string) {
	for _, address := range strings.Split(text, "://")[1:] {
		if at := strings.LastIndexByte(address, '@'); at >= 0 && !strings.Contains(address[:at], "/") {
			t.logins += " " + address[:at]
		}
	}
}

// follow lists the variables of a raw value. Of a list or a mapping, only the parts that show in the reference count.
func (t *tracer) follow(raw value.Value, relevant bool) {
	switch raw := raw.(type) {
	case value.Str:
		if !raw.Marks.Has(value.Trusted) {
			return
		}
		references, _ := jinja.References(raw) // the task has been rendered, so it parses
		for _, r := range references {
			if r.Kind == jinja.VariableName && !t.seen[r.Name] && len(t.found) < maxVariables {
				t.variable(r.Name, relevant)
			}
		}
	case *value.List:
		for _, item := range raw.Items() {
			t.part(item)
		}
	case *value.Dict:
		if !value.IsLazy(raw) {
			for _, item := range raw.All() {
				t.part(item)
			}
		}
	}
}

func (t *tracer) part(raw value.Value) {
	text, isText := raw.(value.Str)
	if !isText {
		t.follow(raw, false)
	} else if t.budget--; t.budget > 0 && jinja.IsTemplate(text.S) {
		if rendered, err := t.visit.Eval.Resolve(raw); err == nil && t.shows(rendered) {
			t.follow(raw, true)
		}
	}
}

// shows reports whether a value is a whole piece of the reference, or has the reference in it.
func (t *tracer) shows(v value.Value) bool {
	text, isText := value.AsString(v)
	if !isText || len(text) < 2 {
		return false
	}
	before, after, found := strings.Cut(t.reference, text)
	bounded := (before == "" || strings.ContainsAny(before[len(before)-1:], "/:@")) && (after == "" || strings.ContainsAny(after[:1], "/:@"))
	return found && bounded || strings.Contains(text, t.reference)
}

func (t *tracer) variable(name string, relevant bool) {
	t.seen[name] = true
	about, raw := t.definition(name)
	if raw == nil {
		return
	}
	lazy, _ := t.visit.Eval.Lazy(name)
	switch lazy.(type) {
	case *value.List, *value.Dict, value.Unknown, *value.Undefined:
		relevant = false
	default:
		text := value.Text(lazy)
		inReference := text != "" && strings.Contains(t.reference, text)
		if relevant = relevant || inReference; relevant {
			if about.Value = display(lazy, about); !inReference && strings.Contains(t.logins, text) {
				about.Value = event.Mask
			}
			t.found = append(t.found, about)
		}
	}
	t.follow(raw, relevant)
}

func (t *tracer) definition(name string) (preflight.Variable, value.Value) {
	if t.visit.Loop.Has(name) {
		items := t.visit.Written.Loop.Items
		return preflight.Variable{Name: name, Source: "loop", Pos: value.PosOf(items)}, items
	}
	layers := t.visit.Scope.Definitions(name)
	if len(layers) == 0 {
		return preflight.Variable{}, nil
	}
	raw, _ := layers[0].Vars.Get(name)
	return preflight.Variable{Name: name, Source: layers[0].Label, Pos: layers[0].Vars.KeyPos(name).Or(value.PosOf(raw))}, raw
}

func display(v value.Value, about preflight.Variable) string {
	text, _ := v.(value.Str)
	if credential.Name(about.Name) || text.Marks.Has(value.Secret) || about.Pos.Src != nil && about.Pos.Src.Secret {
		return event.Mask
	}
	shown := value.Text(v)
	if len(shown) > maxValue {
		return "(a long text)"
	}
	return shown
}
