package bridge

import (
	"context"
	"errors"
	"reflect"
	"strings"

	"muster/internal/base/value"
	"muster/internal/py"
	"muster/internal/template/jinja"
)

// loan gives a filter, test or lookup its arguments; arguments.py is the other end. Plain data goes at once.
// A template stays here as a numbered part until the plugin reads it, and so do the members of `hostvars`.
type loan struct {
	*call
	ev *jinja.Evaluator
	// eager is set for a core before 2.19, whose plugins expect lists and dicts to be whole.
	eager bool
	parts map[value.Int]unread
	// failures are the errors that the plugin was told of, which keep their positions if it passes them on.
	failures []error
	// pending is set once the plugin has read a value that preflight does not know.
	pending error
	// returned tells that the result holds a part.
	returned bool
}

// unread is a part of an argument, which calling it evaluates.
type unread func() value.Value

func (unread) TypeName() string { return "unread" }

// ResolveLazily makes the parts that a plugin has returned as lazy as they were before.
func (l *loan) ResolveLazily(v value.Value) value.Value {
	if read, ok := v.(unread); ok {
		return read()
	}
	return value.View(v, l)
}

// keep returns the tag of a new part. Numbers are never used twice, since a plugin may hold on to its arguments.
func (l *loan) keep(tag string, read unread) value.Value {
	number := value.Int(l.partsMade.Add(1))
	l.parts[number] = read
	return verbatim{tagged(tag, number)}
}

// lend returns an argument, or a part that was asked for, ready to be encoded.
func (l *loan) lend(v value.Value) value.Value {
	lent, err := l.lendAt(v, 0)
	if err != nil {
		return l.fail(err)
	}
	return lent
}

func (l *loan) fail(err error) value.Value {
	if _, unknown := jinja.AsUnknown(err); unknown {
		l.pending = err
	}
	l.failures = append(l.failures, err)
	return verbatim{tagged("failure", value.NewList(value.String(err.Error()), value.Bool(jinja.IsUndefined(err))))}
}

func (l *loan) lendAt(v value.Value, depth int) (_ value.Value, err error) {
	if depth > maxNesting {
		return nil, errTooDeep
	}
	switch v := v.(type) {
	case value.NoneType, value.Bool, value.Int, value.Float:
		return v, nil
	case *value.List:
		items := make([]value.Value, v.Len())
		for i := range items {
			if items[i], err = l.member(v.Peek(i), func() value.Value { return v.At(i) }, depth); err != nil {
				return nil, err
			}
		}
		lent := value.NewList(items...)
		lent.Tuple = v.Tuple
		return lent, nil
	case *value.Dict:
		if tag := l.tagOf(v); tag != "" {
			return l.keep(tag, func() value.Value { return v }), nil
		}
		return l.members(v, depth)
	}
	finished, err := l.ev.Finish(v)
	if err == nil {
		err = py.Need(finished)
	}
	return finished, err
}

func (l *loan) members(dict *value.Dict, depth int) (value.Value, error) {
	lent, variables := value.NewDictSize(dict.Len()), jinja.ScopeOf(dict) != nil
	for _, key := range dict.Keys() {
		read := func() value.Value { v, _ := dict.GetKey(key); return v }
		// Listing a host's variables must not send all of its facts.
		if raw := dict.Peek(key); variables && !isUnmarkedScalar(raw) {
			lent.SetKey(key, l.keep("part", read))
		} else if item, err := l.member(raw, read, depth); err != nil {
			return nil, err
		} else {
			lent.SetKey(key, item)
		}
	}
	return lent, nil
}

func (l *loan) member(raw value.Value, read unread, depth int) (value.Value, error) {
	if !isAtHand(raw) && !l.eager {
		return l.keep("part", read), nil
	}
	lent, err := l.lendAt(read(), depth+1)
	// An older core fails a variable as a whole, but lets a list or dict that an expression builds hold an undefined value.
	if _, built := raw.(*value.Undefined); err != nil && (built || !l.eager) && !errors.Is(err, errTooDeep) {
		return l.fail(err), nil
	}
	return lent, err
}

// isAtHand reports whether reading a stored value runs no template and gives away no secret.
func isAtHand(raw value.Value) bool {
	switch raw := raw.(type) {
	case value.Str:
		return !raw.Marks.Has(value.Secret) && (!raw.Marks.Has(value.Trusted) || !jinja.IsTemplate(raw.S))
	case value.NoneType, value.Bool, value.Int, value.BigInt, value.Float, value.Time, value.OmitType,
		*value.List, *value.Dict, *value.Undefined, value.Scoped:
		return true
	}
	return false
}

func isUnmarkedScalar(raw value.Value) bool {
	switch raw := raw.(type) {
	case value.Str:
		return !raw.Marks.Has(value.Spreading) && isAtHand(raw)
	case *value.List, *value.Dict:
		return false
	}
	return isAtHand(raw)
}

// tagOf names the dicts that ansible-core has a type of its own for, and returns "" for the others.
func (l *loan) tagOf(dict *value.Dict) string {
	if dict.Source() == nil {
		return ""
	}
	scope := jinja.ScopeOf(dict)
	if scope == nil {
		if keys := dict.Keys(); len(keys) > 0 {
			if _, ofHosts := dict.Peek(keys[0]).(value.Scoped); !ofHosts {
				return ""
			}
		}
		return "hostvars"
	}
	name, _, _ := scope.Lookup("inventory_hostname")
	text, _ := value.AsString(name)
	if own, _ := l.hostvars().Get(text); reflect.ValueOf(scope).Comparable() && own == (value.Scoped{Scope: scope}) {
		return "host"
	}
	if l.eager {
		return "vars"
	}
	return ""
}

// answer gives a part, the member of one under a key, or all of its members.
func (l *loan) answer(ctx context.Context, question string, params *value.Dict) (any, error) {
	defer l.ev.Under(context.WithValue(ctx, servingKey{}, true))()
	number, _ := params.Get("number")
	read, err := l.part(number)
	if err != nil {
		return nil, err
	}
	v := read()
	dict, _ := v.(*value.Dict)
	switch question {
	case "member":
		if member, found := dict.Get(params.Text("key")); found {
			return value.NewList(l.lend(member)), nil
		}
		return value.NewList(), nil
	case "has_member":
		return value.Bool(dict.Has(params.Text("key"))), nil
	case "members":
		return l.members(dict, 0)
	}
	return l.lend(v), nil
}

func (l *loan) part(number value.Value) (unread, error) {
	key, _ := number.(value.Int)
	if read, ok := l.parts[key]; ok {
		return read, nil
	}
	return nil, errors.New("the plugin has kept an argument of an earlier call, which can no longer be read")
}

// takeBack decodes a part or a failure in a result.
func (l *loan) takeBack(tag string, data value.Value) value.Value {
	if pair, ok := data.(*value.List); ok && tag == "failure" {
		err := l.cause(value.Text(pair.At(0)), value.Truthy(pair.At(1)))
		return &value.Undefined{Err: err, Broken: !jinja.IsUndefined(err)}
	}
	read, err := l.part(data)
	if err != nil {
		return &value.Undefined{Err: err, Broken: true}
	}
	l.returned = true
	return read
}

// cause returns the error behind a plugin's message, which is muster's own if the plugin only passed that on.
func (l *loan) cause(text string, undefined bool) error {
	for _, err := range l.failures {
		if jinja.IsUndefined(err) == undefined && strings.HasSuffix(text, err.Error()) {
			return err
		}
	}
	return pluginError(text, undefined)
}
