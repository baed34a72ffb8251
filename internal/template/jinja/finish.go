package jinja

import (
	"fmt"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/py"
)

// finisher copies a value into plain data, evaluating all that is lazy in it.
type finisher struct {
	ev *Evaluator
	// marks are added to every string.
	marks value.Marks
	// forText keeps what only text can show, such as macros.
	forText          bool
	keepTuples       bool
	keepPlaceholders bool
	keepVaulted      bool
	dropUndefined    bool

	// seen and unknown report on what was copied.
	seen               value.Marks
	unknown            value.Value
	depth, count, size int
}

// resolve finishes a raw value.
func (f *finisher) resolve(raw value.Value) (value.Value, error) {
	switch v := raw.(type) {
	case value.Str:
		if isLive(v) {
			earlier := f.ev.watch()
			result, err := f.ev.render(v)
			if err == nil {
				result, err = f.finish(result)
			}
			// A template that unsafe text has picked out of `hostvars` must never be rendered later.
			if read := f.ev.watched(earlier); err == nil && f.ev.keptTemplate && read.Has(value.Unsafe) {
				result = value.MapStrings(result, Settled)
			}
			if err == nil {
				return result, nil
			}
			if result = deferred(err); isUnknown(result) {
				return result, nil
			}
			return nil, locate(v.Pos(), err)
		}
	case *value.List, *value.Dict:
		return f.container(raw, f.resolve)
	}
	return f.finish(f.ev.view(raw, 0))
}

// finish finishes an evaluated value.
func (f *finisher) finish(v value.Value) (value.Value, error) {
	if f.keepVaulted {
		if vaulted, ok := vaultForm(v); ok {
			return vaulted, nil
		}
	}
	switch item := v.(type) {
	case value.Str:
		if f.ev.env.Profile.OmitIsText && !f.keepPlaceholders && item.S == omitPlaceholder() {
			return value.Omit, nil
		}
		if f.size += len(item.S); f.forText && f.size > py.MaxText {
			return nil, py.ErrTooMuchText
		}
		return f.text(v, item), nil
	case *value.List, *value.Dict:
		return f.container(v, f.finish)
	case *value.Undefined:
		if isNoElse(v) {
			return value.String(""), nil
		}
		return nil, item.Err
	case value.Unknown:
		if f.unknown = v; item.Part != nil {
			// A fault in the part is for the run to find.
			part, _ := f.finish(item.Part)
			return item.With(part), nil
		}
	case value.Vaulted, value.Scoped:
		return f.resolve(v)
	case py.Class:
	case py.Timedelta, py.Clock:
		if !f.forText {
			return value.String(value.Text(v)), nil
		}
	case py.Callable, py.Object:
		if !f.forText {
			return nil, fmt.Errorf("Type '%s' is unsupported for variable storage.", v.TypeName())
		}
	}
	return v, nil
}

// text takes the string both ways, to save boxing it again when nothing changes.
func (f *finisher) text(boxed value.Value, s value.Str) value.Value {
	f.seen |= s.Marks
	if isLive(s) && (!s.Marks.Has(value.Key) || f.marks.Has(value.Unsafe) && f.ev.env.Profile.LookupsSettleKeys) {
		s.Marks &^= value.Trusted
	} else if f.marks&^s.Marks == 0 {
		return boxed
	}
	return stamp(s, f.marks)
}

func (f *finisher) container(v value.Value, each func(value.Value) (value.Value, error)) (value.Value, error) {
	if f.depth++; f.depth > value.MaxDepth {
		return nil, recursionError(value.PosOf(v))
	}
	defer func() { f.depth-- }()
	if list, ok := v.(*value.List); ok {
		items := make([]value.Value, 0, list.Len())
		for i := range list.Len() {
			if item, err := f.element(list.At(i), each); err != nil {
				return nil, err
			} else if item != nil {
				items = append(items, item)
			}
		}
		out := value.NewList(items...)
		if out.Pos = list.Pos; f.keepTuples {
			out.Tuple, out.Record = list.Tuple, list.Record
		}
		return out, nil
	}
	dict := v.(*value.Dict)
	out := value.NewDictSize(dict.Len())
	out.Pos = dict.Pos
	for key, element := range dict.All() {
		item, err := f.element(element, each)
		if err != nil {
			return nil, err
		}
		if s, ok := key.(value.Str); ok {
			f.seen |= s.Marks
		}
		if item != nil {
			out.SetKey(key, item)
		}
	}
	return out, nil
}

// element returns nil for one that is left out.
func (f *finisher) element(v value.Value, each func(value.Value) (value.Value, error)) (value.Value, error) {
	if f.count++; f.count > py.MaxItems {
		return nil, py.ErrTooManyItems
	}
	if err := f.ev.step(diag.Pos{}); err != nil {
		return nil, err
	}
	item, err := each(v)
	if value.IsOmit(item) || err != nil && f.dropUndefined && IsUndefined(err) {
		return nil, nil
	}
	return item, err
}

// text is Python's str() of an evaluated value, with the marks of all that it shows.
func (ev *Evaluator) text(v value.Value) (value.Str, error) { return ev.show(v, true) }

// printed is the text of {{ v }}, in which a tuple may be shown as a list.
func (ev *Evaluator) printed(v value.Value) (value.Str, error) {
	return ev.show(v, ev.env.Profile.PrintsTuples)
}

func (ev *Evaluator) show(v value.Value, keepTuples bool) (value.Str, error) {
	switch v := v.(type) {
	case value.Str:
		if v.Marks.Has(value.Bytes) {
			return py.Derived(v, value.Repr(v)), nil
		}
		return v, nil
	case value.Int, value.Bool, value.Float, value.NoneType:
		return value.String(value.Text(v)), nil
	case value.OmitType:
		return value.String("<<Omit>>"), nil
	}
	f := finisher{ev: ev, forText: true, keepTuples: keepTuples, keepPlaceholders: true}
	finished, err := f.finish(v)
	if err == nil {
		err = py.Need(f.unknown)
	}
	if err != nil {
		return value.Str{}, err
	}
	s := value.String(value.Text(finished)).Marked(f.seen & value.Spreading)
	if s.Marks.Has(value.Secret) {
		s = ev.secretWhereQuoted(s, finished).(value.Str)
	}
	return s, nil
}

// Settled takes the Unrendered mark off a string, so that it stays text for good.
func Settled(s value.Str) value.Str {
	s.Marks &^= value.Unrendered
	return s
}
