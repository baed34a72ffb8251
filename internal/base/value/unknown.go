package value

import "slices"

// OtherKeys is the key under which a dict that is only partly known holds the Unknown for every key that it lacks.
const OtherKeys = "(other keys)"

// UnknownRest returns what a partly known dict holds under OtherKeys.
func UnknownRest(v Value) (Unknown, bool) {
	dict, _ := v.(*Dict)
	rest, _ := dict.Get(OtherKeys)
	unknown, open := rest.(Unknown)
	return unknown, open
}

// FindUnknown returns the first Unknown in a finished value, without its Part.
func FindUnknown(v Value) (Unknown, bool) {
	switch v := v.(type) {
	case Unknown:
		return v.With(nil), true
	case *List:
		for item := range v.All() {
			if unknown, found := FindUnknown(item); found {
				return unknown, true
			}
		}
	case *Dict:
		for _, item := range v.All() {
			if unknown, found := FindUnknown(item); found {
				return unknown, true
			}
		}
	}
	return Unknown{}, false
}

// With returns the Unknown with another Part. Only a list or a mapping that is not empty is one.
func (u Unknown) With(part Value) Unknown {
	u.Part = nil
	if list, ok := part.(*List); ok && list.Len() > 0 {
		u.Part = list
	} else if dict, ok := part.(*Dict); ok && dict.Len() > 0 {
		u.Part = dict
	}
	return u
}

// KnownPart returns v, or if that is unknown its Part, which may be nil.
func KnownPart(v Value) Value {
	if unknown, ok := v.(Unknown); ok {
		return unknown.Part
	}
	return v
}

// Common returns what two lists or two mappings are both sure to have, as the second has it. It is nil for other values.
func Common(a, b Value) Value {
	switch b := KnownPart(b).(type) {
	case *List:
		if a, ok := KnownPart(a).(*List); ok {
			return NewList(slices.DeleteFunc(slices.Clone(b.Items()), func(item Value) bool { return !a.Holds(item) })...)
		}
	case *Dict:
		if a, ok := KnownPart(a).(*Dict); ok && !a.Has(OtherKeys) && !b.Has(OtherKeys) {
			both := NewDict()
			for key, item := range b.All() {
				if other, found := a.GetKey(key); found && Equal(other, item) {
					both.SetKey(key, item)
				}
			}
			return both
		}
	}
	return nil
}

// Holds reports whether the list has an item that is equal to v.
func (l *List) Holds(v Value) bool {
	return slices.ContainsFunc(l.Items(), func(item Value) bool { return Equal(item, v) })
}
