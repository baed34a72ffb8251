package find

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"muster/internal/artifact/web"
	"muster/internal/base/credential"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/inspect/preflight"
	"muster/internal/run/engine/rehearsal"
	"muster/internal/run/engine/staging"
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
	// holder is the last of the variables on the way that has the whole reference.
	holder string
}

// variablesOf explains one of the task's references. A command line has more in it than the reference,
// so only the variables that show there count.
func (s *search) variablesOf(reference string) (variables []preflight.Variable, holder string) {
	t := &tracer{visit: s.visit, reference: reference, seen: map[string]bool{}, budget: maxTraced}
	for _, option := range s.traits.OptionsThat(module.Names) {
		for _, name := range option.Spellings() {
			t.noteLogins(s.args.Text(name))
		}
		t.follow(s.written(option), !s.hasCommand)
	}
	t.follow(s.visit.Written.ArgsTemplate, false)
	return t.found, t.holder
}

func (t *tracer) noteLogins(text string) {
	for _, address := range strings.Split(text, "://")[1:] {
		if at := strings.LastIndexByte(address, '@'); at >= 0 && !strings.Contains(address[:at], "/") {
			t.logins += " " + address[:at]
		}
	}
}

// follow lists the variables of a raw value that is a template.
func (t *tracer) follow(raw value.Value, relevant bool) {
	text, isText := raw.(value.Str)
	if !isText {
		t.search("", raw)
		return
	} else if !text.Marks.Has(value.Trusted) {
		return
	}
	references, _ := jinja.References(text) // the task has been rendered, so it parses
	for _, r := range references {
		if r.Kind == jinja.VariableName && !t.seen[r.Name] && len(t.found) < maxVariables {
			t.variable(r.Name, relevant)
		}
	}
}

// leaf is a text within a list or a mapping, and the way to it.
type leaf struct {
	path string
	raw  value.Str
}

// search follows the part of a list or a mapping that has the whole reference, or else those that show in it.
func (t *tracer) search(name string, raw value.Value) {
	var pieces []value.Str
	for _, l := range leaves(name, value.KnownPart(raw), nil) {
		rendered := value.Value(l.raw)
		if jinja.IsTemplate(l.raw.S) {
			if t.budget--; t.budget <= 0 {
				break
			}
			rendered, _ = t.visit.Eval.Resolve(l.raw) // what cannot be rendered is no part of the reference
		}
		if t.isIn(rendered) {
			t.holder, pieces = cmp.Or(l.path, t.holder), []value.Str{l.raw}
			break
		} else if t.shows(rendered) {
			pieces = append(pieces, l.raw)
		}
	}
	for _, piece := range pieces {
		t.follow(piece, true)
	}
}

var plainName = regexp.MustCompile(`^[A-Za-z][\w.-]{0,39}$`)

// leaves appends the texts of a raw value. A path has the keys that were written as plain words, and a list's item goes by
// its `name` if that was.
func leaves(path string, raw value.Value, found []leaf) []leaf {
	step := func(format string, word value.Value, otherwise string) string {
		text, _ := word.(value.Str)
		if path == "" {
			return ""
		} else if pos := text.Pos(); plainName.MatchString(text.S) && pos.Src != nil && !pos.Src.Secret && !text.Marks.Has(value.Secret) {
			return path + fmt.Sprintf(format, text.S)
		}
		return path + otherwise
	}
	switch raw := raw.(type) {
	case value.Str:
		return append(found, leaf{path, raw})
	case *value.List:
		for i, item := range raw.Items() {
			fields, _ := item.(*value.Dict)
			name, _ := fields.Get("name")
			found = leaves(step("[name=%s]", name, fmt.Sprintf("[%d]", i)), item, found)
		}
	case *value.Dict:
		if !value.IsLazy(raw) {
			for key, item := range raw.All() {
				found = leaves(step(".%s", key, ".*"), item, found)
			}
		}
	}
	return found
}

// isIn reports whether a value is the reference, with a login or without.
func (t *tracer) isIn(v value.Value) bool {
	text, _ := value.AsString(v)
	return text != "" && web.Reference(text) == t.reference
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
		if t.isIn(lazy) && about.Source != loopSource {
			t.holder = name
		}
		text := value.Text(lazy)
		inReference := text != "" && strings.Contains(t.reference, text)
		if relevant = relevant || inReference; relevant {
			if about.Value = display(lazy, about); !inReference && strings.Contains(t.logins, text) {
				about.Value = event.Mask
			}
			about.Plain = about.Value == text && isPlain(text)
			t.found = append(t.found, about)
		}
	}
	if _, isText := raw.(value.Str); isText {
		t.follow(raw, relevant)
	} else {
		t.search(name, raw)
	}
}

var dottedVersion = regexp.MustCompile(`^v?[0-9]{1,4}(\.[0-9]{1,4}){1,2}$`)

func isPlain(text string) bool { return dottedVersion.MatchString(text) || staging.CPUOf(text) != "" }

const loopSource = "loop"

func (t *tracer) definition(name string) (preflight.Variable, value.Value) {
	layers, loop := t.visit.Scope.Definitions(name), t.visit.Written.Loop
	if !t.visit.Loop.Has(name) {
		loop = t.visit.Written.LoopThatSets(name)
	}
	if loop != nil {
		return preflight.Variable{Name: name, Source: loopSource, Pos: value.PosOf(loop.Items)}, loop.Items
	} else if len(layers) == 0 {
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
