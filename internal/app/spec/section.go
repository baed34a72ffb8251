package spec

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// section is a mapping of app.yaml. Sections share the first problem that any of them finds.
type section struct {
	name    string
	pos     diag.Pos
	fields  *value.Dict
	problem *error
}

func (s section) open(v value.Value, name string, pos diag.Pos) section {
	fields, ok := v.(*value.Dict)
	opened := section{name: name, pos: pos, fields: fields, problem: s.problem}
	if !ok {
		opened.fields = value.NewDict()
	}
	if !ok && !value.IsNone(v) {
		opened.failf("", "%s must be a mapping, not a %s", name, v.TypeName())
	}
	return opened
}

func (s section) get(key string) value.Value {
	if v, found := s.fields.Get(key); found {
		return v
	}
	return value.None
}

func (s section) child(key string) section { return s.open(s.get(key), key, s.fields.KeyPos(key)) }

func (s section) fail(key string, err error) {
	if *s.problem == nil && err != nil {
		*s.problem = diag.At(s.fields.KeyPos(key).Or(s.pos), err)
	}
}

func (s section) failf(key, format string, args ...any) { s.fail(key, fmt.Errorf(format, args...)) }

func (s section) allow(keys ...string) {
	for _, key := range s.fields.Keys() {
		if name := value.Text(key); !slices.Contains(keys, name) {
			s.fail(name, diag.Errorf(diag.Pos{}, "%s has no key %q", s.name, name).WithHelp("Its keys are %s.", strings.Join(keys, ", ")))
		}
	}
}

func (s section) text(key string) string {
	v := s.get(key)
	text, ok := v.(value.Str)
	if !ok && !value.IsNone(v) {
		s.fail(key, diag.Errorf(diag.Pos{}, "%s must be text, not a %s", key, v.TypeName()).WithHelp("Put quotes around it."))
	}
	return text.S
}

func (s section) list(key string, check func(string) error) (texts []string) {
	items, ok := s.get(key).(*value.List)
	if !ok || items.Len() == 0 {
		s.failf(key, "%s must be a list with at least one entry", key)
		return nil
	}
	for _, item := range items.Items() {
		text := value.Text(item)
		err := check(text)
		if slices.Contains(texts, text) {
			err = fmt.Errorf("%s lists %s twice", key, text)
		}
		if err != nil {
			s.fail(key, diag.At(value.PosOf(item), err))
			return nil
		}
		texts = append(texts, text)
	}
	return texts
}

// names returns the keys, which the user has chosen as the names of something.
func (s section) names(ofWhat string) (names []string) {
	for _, key := range s.fields.Keys() {
		name := value.Text(key)
		if _, isText := key.(value.Str); !isText || !isWord(name, "_-") {
			s.failf(name, "%s is not a name for %s: use lower-case letters, digits, _ and -", value.Repr(key), ofWhat)
		}
		names = append(names, name)
	}
	return names
}
