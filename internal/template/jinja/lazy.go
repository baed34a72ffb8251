package jinja

import (
	"crypto/rand"
	"slices"
	"strings"
	"sync"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/py"
)

// omitPlaceholder is `omit` in the classic profile. It is random, so that no host's text can match it.
var omitPlaceholder = sync.OnceValue(func() string { return "__omit_place_holder__" + strings.ToLower(rand.Text()) })

func (e *Env) omit() value.Value {
	if e.Profile.OmitIsText {
		return value.String(omitPlaceholder())
	}
	return value.Omit
}

// view returns a raw value as an expression sees it, with marks on all of its strings.
func (ev *Evaluator) view(raw value.Value, marks value.Marks) value.Value {
	if marks &= value.Spreading; marks == 0 {
		return (*reader)(ev).ResolveLazily(raw)
	}
	ev.note(marks)
	return (&markingReader{ev, marks}).ResolveLazily(raw)
}

// reader is the value.Resolver of raw data.
type reader Evaluator

func (r *reader) ResolveLazily(raw value.Value) value.Value {
	ev := (*Evaluator)(r)
	switch v := raw.(type) {
	case value.Str:
		if isLive(v) {
			return ev.variableTemplate(v)
		}
		ev.note(v.Marks)
	case *value.List, *value.Dict:
		return value.View(raw, r)
	case value.Vaulted:
		return ev.decrypt(v)
	case value.Scoped:
		if ev.env.Profile.LenientHostvars {
			return value.View(value.DictOver(scopeMapping{v.Scope}), (*lenientReader)(ev.in(v.Scope)))
		}
		return value.View(value.DictOver(scopeMapping{v.Scope}), (*reader)(ev.in(v.Scope)))
	case markedVariable:
		return ev.view(v.Value, v.marks)
	case value.OmitType:
		return ev.env.omit()
	}
	return raw
}

// lenientReader reads raw data in which a template that is undefined stays as it was written.
type lenientReader Evaluator

func (r *lenientReader) ResolveLazily(raw value.Value) value.Value {
	if isContainer(raw) {
		return value.View(raw, r)
	}
	v := (*reader)(r).ResolveLazily(raw)
	text, isText := raw.(value.Str)
	if undefined, ok := v.(*value.Undefined); ok && isText && !undefined.Broken && !isNoElse(v) {
		text.Marks = text.Marks&^value.Trusted | value.Unrendered
		r.keptTemplate = true
		return text
	}
	return v
}

// markingReader reads a variable that has marks as a whole.
type markingReader struct {
	ev    *Evaluator
	marks value.Marks
}

func (r *markingReader) ResolveLazily(raw value.Value) value.Value {
	r.ev.note(r.marks)
	switch v := raw.(type) {
	case *value.List, *value.Dict:
		return value.View(raw, r)
	case value.Str:
		return r.ev.view(v.Marked(r.marks), 0)
	}
	return r.ev.spread(r.ev.view(raw, 0), r.marks)
}

// stamper is the value.Resolver of data that is already evaluated: it only adds marks.
type stamper struct {
	*run
	marks value.Marks
}

func (s *stamper) ResolveLazily(v value.Value) value.Value {
	if text, ok := v.(value.Str); ok {
		if s.note(text.Marks | s.marks); s.marks == 0 {
			return v
		}
		return stamp(text, s.marks)
	}
	if isUnknown(v) {
		return s.shield(v, s.marks)
	}
	if s.marks != 0 {
		v = detached(v, s.marks&value.Unsafe)
	}
	return value.View(v, s)
}

// stamp adds marks. Text that is still as the user wrote it does not become unsafe by the company it keeps.
func stamp(s value.Str, marks value.Marks) value.Str {
	if s.Marks.Has(value.Trusted) {
		marks &^= value.Unsafe
	}
	if marks.Has(value.Secret) {
		return whollySecret(s.Marked(marks))
	}
	return s.Marked(marks)
}

// detached returns a container that may be viewed although the template goes on to change v.
func detached(v value.Value, keyMarks value.Marks) value.Value {
	dict, ok := v.(*value.Dict)
	if !ok || value.IsLazy(dict) {
		return v
	}
	out := value.NewDictSize(dict.Len())
	for key, item := range dict.All() {
		if s, ok := key.(value.Str); ok && keyMarks != 0 {
			key = stamp(s, keyMarks)
		}
		out.SetKey(key, item)
	}
	return out
}

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

func isContainer(v value.Value) bool {
	switch v.(type) {
	case *value.List, *value.Dict:
		return true
	}
	return false
}

// shield returns a private view of an evaluated value, with marks on its strings.
func (r *run) shield(v value.Value, marks value.Marks) value.Value {
	if s, ok := v.(value.Str); ok && (marks&^s.Marks != 0 || marks.Has(value.Secret)) {
		return stamp(s, marks)
	}
	if unknown, ok := v.(value.Unknown); ok && unknown.Part != nil {
		return unknown.With(r.shield(unknown.Part, marks))
	}
	if !isContainer(v) {
		return v
	}
	return (&stamper{r, marks}).ResolveLazily(v)
}

// spread puts marks on the strings of an evaluated value, without evaluating any more of it.
func (r *run) spread(v value.Value, marks value.Marks) value.Value {
	if marks &= value.Spreading; marks == 0 {
		return v
	}
	return r.shield(v, marks)
}

// scopeMapping shows a scope as a dict of raw values.
type scopeMapping struct{ scope value.Scope }

type markedVariable struct {
	value.Value
	marks value.Marks
}

func (m scopeMapping) Keys() []string { return m.scope.Names() }

func (m scopeMapping) Lookup(name string) (value.Value, bool) {
	raw, marks, ok := m.scope.Lookup(name)
	if ok && marks != 0 {
		raw = markedVariable{raw, marks}
	}
	return raw, ok
}

type overlay struct {
	vars  *value.Dict
	under value.Scope
}

func (o *overlay) Lookup(name string) (value.Value, value.Marks, bool) {
	if v, ok := o.vars.Get(name); ok {
		return v, 0, true
	}
	return o.under.Lookup(name)
}

func (o *overlay) Names() []string {
	return append(slices.DeleteFunc(slices.Clone(o.under.Names()), o.vars.Has), o.vars.Names()...)
}

// Attribute is owner[key], or else the attribute of that name. What is missing is a *value.Undefined.
func (ev *Evaluator) Attribute(owner, key value.Value) value.Value {
	return ev.item(owner, key, diag.Pos{})
}

func (ev *Evaluator) item(owner, key value.Value, pos diag.Pos) value.Value {
	for _, v := range [...]value.Value{owner, key} {
		if py.Need(v) != nil {
			return dropPart(v)
		}
	}
	if v, ok := py.Item(owner, key); ok {
		if name, isText := key.(value.Str); isText {
			return ev.named(name.S, v)
		}
		return v
	}
	if name, ok := value.AsString(key); ok {
		if v, ok := ev.env.pythonAttr(owner, name); ok {
			return v
		}
	}
	return (&missing{pos: pos, owner: owner, key: key, oldSpelling: ev.env.Profile.OlderTemplateWording}).undefined()
}

func (e *Env) pythonAttr(owner value.Value, name string) (value.Value, bool) {
	switch {
	case strings.HasPrefix(name, "__") && !e.Profile.SpecialNames:
		return nil, false
	case name == "__class__" && py.Need(owner) == nil:
		return py.Class(owner.TypeName()), true
	}
	return py.Attr(owner, name)
}

// survey finds what matters to an operation among the parts of its operands that have been evaluated.
type survey struct {
	marks value.Marks
	// obstacle is an undefined value, or failing that an unknown one.
	obstacle value.Value
	visited  int
	// partial tells that something lazy was met, of which more may be evaluated later.
	partial bool
}

func (s *survey) add(v value.Value, levels int) {
	switch item := v.(type) {
	case value.Str:
		s.marks |= item.Marks
	case *value.Undefined, value.Unknown:
		if (s.obstacle == nil || isUnknown(s.obstacle)) && !isNoElse(v) {
			s.obstacle = dropPart(v)
		}
	case *value.List, *value.Dict:
		if levels == 0 {
			return
		}
		s.partial = s.partial || value.IsLazy(v)
		for element := range value.Evaluated(v) {
			if s.visited++; s.visited > py.MaxItems {
				return
			}
			s.add(element, levels-1)
		}
	}
}

func (s *survey) addCall(in value.Value, args Args, levels int) {
	s.add(in, levels)
	for _, arg := range args.Pos {
		s.add(arg, levels)
	}
	for _, arg := range args.Named.All() {
		s.add(arg, levels)
	}
}
