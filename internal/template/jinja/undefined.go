package jinja

import (
	"errors"
	"fmt"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/py"
)

var errUndefined = errors.New("undefined")

// IsUndefined reports whether err says that a variable, key or attribute does not exist.
func IsUndefined(err error) bool { return errors.Is(err, errUndefined) }

// AsUnknown returns the value that RenderFile was waiting for when it gave err.
func AsUnknown(err error) (value.Unknown, bool) {
	if IsUndefined(err) {
		// Searching its chain would work out the near names.
		return value.Unknown{}, false
	}
	if pending, ok := errors.AsType[*py.Pending](err); ok {
		return pending.Unknown, true
	}
	return value.Unknown{}, false
}

// Undefined returns the error with which a plugin says that its result is undefined, so that `default` applies.
func Undefined(format string, args ...any) error { return undefinedError(fmt.Sprintf(format, args...)) }

type undefinedError string

func (e undefinedError) Error() string      { return string(e) }
func (undefinedError) Is(target error) bool { return target == errUndefined }

// errNoElse is the value of `x if false`: undefined, but empty where it is used.
const errNoElse = undefinedError("the inline if-expression evaluated to false and no else section was defined.")

// missing is a variable, or a key of owner, that does not exist. Most are met by `default` or `is defined`,
// so one costs a single allocation, and its message and suggestions are worked out only when asked for.
type missing struct {
	marker value.Undefined
	pos    diag.Pos
	name   string
	scope  value.Scope

	owner, key  value.Value
	oldSpelling bool
}

func (m *missing) undefined() *value.Undefined {
	m.marker.Err = m
	return &m.marker
}

func (m *missing) Error() string {
	if m.owner == nil {
		return "'" + m.name + "' is undefined"
	}
	kind, key := m.owner.TypeName(), value.Repr(m.key)
	s, isText := m.key.(value.Str)
	if s.Marks.Has(value.Secret) {
		key = "by that secret name"
	}
	switch {
	case !m.oldSpelling:
		return fmt.Sprintf("object of type '%s' has no attribute %s", kind, key)
	case value.IsNone(m.owner):
		return "'None' has no attribute " + key
	case isText:
		return fmt.Sprintf("'%s object' has no attribute %s", kind, key)
	}
	return fmt.Sprintf("%s object has no element %s", kind, key)
}

func (*missing) Is(target error) bool { return target == errUndefined }

// Unwrap supplies the position and the near names.
func (m *missing) Unwrap() error {
	details := &diag.Error{Pos: m.pos, Err: undefinedError(m.Error())}
	if dict, ok := m.owner.(*value.Dict); ok {
		details.Help = diag.DidYouMean(value.Text(m.key), dict.Names())
	} else if m.scope != nil {
		details.Help = diag.DidYouMean(m.name, m.scope.Names())
	}
	return details
}

// deferred turns a failure into a value that fails where it is used.
func deferred(err error) value.Value {
	if m, ok := err.(*missing); ok { //nolint:errorlint // a wrapped one has more to say than its marker
		return &m.marker
	}
	if unknown, ok := AsUnknown(err); ok {
		return unknown
	}
	return &value.Undefined{Err: err, Broken: !IsUndefined(err)}
}

// locate is diag.At, without working out what a missing name already knows.
func locate(pos diag.Pos, err error) error {
	if m, ok := errors.AsType[*missing](err); ok && m.pos.IsValid() {
		return err
	}
	return diag.At(pos, err)
}

func isUnknown(v value.Value) bool { return is[value.Unknown](v) }

func isNoElse(v value.Value) bool {
	undefined, ok := v.(*value.Undefined)
	return ok && undefined.Err == error(errNoElse) //nolint:errorlint // it is never wrapped
}
