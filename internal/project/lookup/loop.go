package lookup

import (
	"context"
	"errors"
	"slices"
	"strings"

	"muster/internal/base/compat"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/template/jinja"
)

// Loop returns the items of a task's with_NAME keyword, given its raw value and the task's action.
// They are a list, or a value.Unknown.
func Loop(ev *jinja.Evaluator, name string, raw value.Value, action string) (value.Value, error) {
	short, options := fqcn.Last(name), value.NewDict()
	if short == "first_found" {
		options.Set(subdirOption, value.String(subdirFor(action)))
	}
	resolved, err := ev.ResolveLoop(name, raw)
	if err != nil {
		return nil, err
	}
	if _, unknown := resolved.(value.Unknown); unknown && short == "list" {
		return resolved, nil
	}
	terms, err := loopTerms(ev.Profile(), short, resolved)
	if err != nil {
		return nil, err
	}
	return ev.RunLookup(name, terms, options)
}

func loopTerms(profile *compat.Profile, lookup string, v value.Value) ([]value.Value, error) {
	switch v := v.(type) {
	case *value.List:
		return v.Items(), nil
	case value.Unknown:
		if known, ok := v.Part.(*value.List); ok {
			return append(slices.Clone(known.Items()), v.With(nil)), nil
		}
	case value.Str:
		return one(v.Part(strings.TrimSpace(v.S))), nil
	case *value.Dict:
		if !profile.DictTermsAreKeys {
			break
		} else if lookup == "items" {
			return v.Keys(), nil
		} else if lookup == "list" || lookup == "indexed_items" {
			return nil, errors.New("with_" + lookup + " expects a list")
		}
	}
	return one(v), nil
}

type actionKey struct{}

// ForAction tells the lookups that run under the context which action their task has.
func ForAction(ctx context.Context, action string) context.Context {
	return context.WithValue(ctx, actionKey{}, action)
}

func subdirFor(action string) string {
	for _, kind := range []string{"template", "var"} {
		if strings.Contains(action, kind) {
			return kind + "s"
		}
	}
	return "files"
}
