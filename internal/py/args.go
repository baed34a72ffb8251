// Package py gives values Python's behaviour: operators, indexing, methods, formatting and dates.
package py

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/value"
)

// Args are the arguments of a call. Named may be nil.
type Args struct {
	Pos   []value.Value
	Named *value.Dict
}

// Bind matches the arguments to a Python signature, given as pairs of a name and a pointer:
//
//	width := 4
//	err := args.Bind("text", &text, "width?", &width)
//
// A name that ends in "?" is optional, and its target then keeps its value. The name "*" takes the remaining
// positional arguments into a *[]value.Value, and "**" the remaining named ones into a **value.Dict.
//
// A target is a *value.Value, *bool (by truth), *int, *float64, *string or *value.Str (by str()), **value.List
// (from anything iterable) or **value.Dict. None leaves an optional target alone, unless it is a *value.Value or *bool.
func (a Args) Bind(signature ...any) error {
	next, usedNames := 0, 0
	for i := 0; i < len(signature); i += 2 {
		name, optional := strings.CutSuffix(signature[i].(string), "?")
		target := signature[i+1]
		switch name {
		case "*":
			*target.(*[]value.Value), next = a.Pos[next:], len(a.Pos)
			continue
		case "**":
			*target.(**value.Dict), usedNames = a.unmatched(signature), a.Named.Len()
			continue
		}
		v, given := a.Named.Get(name)
		switch {
		case given && next < len(a.Pos):
			return fmt.Errorf("got multiple values for argument '%s'", name)
		case given:
			usedNames++
		case next < len(a.Pos):
			v = a.Pos[next]
			next++
		case optional:
			continue
		default:
			return fmt.Errorf("missing required argument '%s'", name)
		}
		if err := store(target, v, optional); err != nil {
			return fmt.Errorf("argument '%s': %w", name, err)
		}
	}
	if next < len(a.Pos) {
		return fmt.Errorf("takes at most %d positional arguments but %d were given", next, len(a.Pos))
	}
	if usedNames < a.Named.Len() {
		return fmt.Errorf("got an unexpected keyword argument '%s'", a.unmatched(signature).Names()[0])
	}
	return nil
}

func (a Args) unmatched(signature []any) *value.Dict {
	rest := value.NewDict()
	for name, v := range a.Named.Fields() {
		declared := slices.ContainsFunc(signature, func(part any) bool {
			text, ok := part.(string)
			return ok && strings.TrimSuffix(text, "?") == name
		})
		if !declared {
			rest.Set(name, v)
		}
	}
	return rest
}

func store(target any, v value.Value, optional bool) (err error) {
	switch target := target.(type) {
	case *value.Value:
		*target = v
		return nil
	case *bool:
		*target = value.Truthy(v)
		return nil
	}
	if optional && value.IsNone(v) {
		return nil
	}
	switch target := target.(type) {
	case *string:
		*target = value.Text(v)
	case *value.Str:
		var ok bool
		if *target, ok = v.(value.Str); !ok {
			*target = value.String(value.Text(v))
		}
	case *int:
		*target, err = AsInt(v)
	case *float64:
		*target, err = AsFloat(v)
	case **value.List:
		*target, err = AsList(v)
	case **value.Dict:
		var ok bool
		if *target, ok = v.(*value.Dict); !ok {
			err = fmt.Errorf("expected a dict, got '%s'", v.TypeName())
		}
	default:
		panic("py.Args.Bind: unsupported target")
	}
	return err
}
