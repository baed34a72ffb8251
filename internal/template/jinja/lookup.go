package jinja

import (
	"errors"
	"fmt"
	"slices"

	"muster/internal/base/credential"
	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/py"
)

// NoDefault is the option that the env lookup gets in place of an undefined `default`.
const NoDefault = "_no_default"

// NotAList is the error of a lookup plugin that returns something else than a list.
type NotAList struct{ Result value.Value }

func (e *NotAList) Error() string {
	return fmt.Sprintf("returned <class '%s'> instead of <class 'list'>", e.Result.TypeName())
}

// noteUndefinedDefault lets default=undef() fail the env lookup only for a variable that is not set.
func noteUndefinedDefault(args Args) {
	fallback, _ := args.Named.Get("default")
	if undefined, ok := fallback.(*value.Undefined); ok && !undefined.Broken && len(args.Pos) > 0 && fqcn.Last(value.Text(args.Pos[0])) == "env" {
		args.Named.Set(NoDefault, value.Bool(true)).Delete("default")
	}
}

// RunLookup runs a lookup for a with_ loop, on finished terms. It gives a list, or a value.Unknown.
func (ev *Evaluator) RunLookup(name string, terms []value.Value, options *value.Dict) (value.Value, error) {
	return ev.evaluation(func() (value.Value, error) {
		call := ev.newCall(diag.Pos{})
		if len(terms) > 0 {
			call.Pos = value.PosOf(terms[0])
		}
		lookup, err := ev.findLookup(name, call.Pos)
		if err != nil {
			return nil, err
		}
		terms, rest := ev.knownTerms(name, terms)
		results, err := ev.runLookup(&call, name, lookup, Args{Pos: terms, Named: options})
		items := value.Value(value.NewList(results...))
		if rest != nil {
			items = rest.With(items)
		} else if err != nil {
			return nil, err
		}
		return (&finisher{ev: ev, marks: value.Unsafe, keepPlaceholders: true}).finish(items)
	})
}

func (ev *Evaluator) findLookup(name string, pos diag.Pos) (lookup Lookup, err error) {
	found := false
	if ev.env.Plugins != nil {
		lookup, found, err = ev.env.Plugins.Lookup(name)
	}
	if err == nil && !found {
		err = diag.Errorf(pos, "The lookup plugin '%s' was not found.", name).WithHelp("%s", ev.env.installHelp(name))
	}
	return lookup, diag.At(pos, err)
}

func (ev *Evaluator) runLookup(call *Call, name string, lookup Lookup, args Args) ([]value.Value, error) {
	var found survey
	if !lookup.Lazy {
		found.addCall(nil, args, value.MaxDepth)
	}
	if found.obstacle != nil && !(isUnknown(found.obstacle) && rearranges(name)) {
		return nil, lookup.cannotRun(call, py.Need(found.obstacle))
	}
	if ev.Consulted(Data); !lookup.Pure {
		ev.impure++
		ev.Consulted(Moment)
	}
	pos := call.Pos
	if ev.NoLookups || ev.PureOnly && !lookup.Pure {
		return nil, py.Need(value.Unknown{Task: "the " + name + " lookup", Pos: pos})
	}
	if args.Named == nil {
		args.Named = value.NewDict()
	}
	if !lookup.Pure && ev.beforeImpureLookup != nil {
		ev.beforeImpureLookup()
	}
	if found.marks.Has(value.Secret) && ev.env.OnSecret != nil {
		ev.env.OnSecret(value.NewList(value.NewList(args.Pos...), args.Named))
	}
	results, err := lookup.Run(call, args.Pos, args.Named)
	// What password, passwordstore, aws_secret and their like give is for `debug` to show, and for nothing to keep.
	if !lookup.Pure && credential.Name(fqcn.Last(name)) {
		results = value.Mark(value.NewList(results...), value.Generated).(*value.List).Items()
	}
	ev.announce(results...)
	if err != nil && !IsUndefined(err) && !ev.env.Profile.OlderTemplateWording {
		err = fmt.Errorf("The lookup plugin '%s' failed: %w", name, err)
	}
	ev.note(value.Unsafe)
	return results, locate(pos, err)
}

// cannotRun passes an error in the terms or options on, and tells Awaits if that is only that they are unknown.
func (l Lookup) cannotRun(call *Call, err error) error {
	if unknown, ok := AsUnknown(err); ok && l.Awaits != nil {
		l.Awaits(call, unknown)
	}
	return err
}

// noteUnknownTerms is cannotRun for a call that will not be made, since one of its own arguments is unknown.
func (r *renderer) noteUnknownTerms(args Args) {
	given := slices.Clone(args.Pos)
	for _, option := range args.Named.Fields() {
		given = append(given, option)
	}
	if at := slices.IndexFunc(given, isUnknown); at > 0 && fqcn.Last(value.Text(given[0])) == "url" {
		lookup, _ := r.findLookup(value.Text(given[0]), r.call.Pos) // the run reports one that does not exist
		_ = lookup.cannotRun(new(r.newCall(r.call.Pos)), py.Need(given[at]))
	}
}

// callLookup is lookup(), and with wantList query().
func (r *renderer) callLookup(args Args, wantList bool) (value.Value, error) {
	if len(args.Pos) == 0 {
		return nil, errors.New("the name of the lookup plugin is missing")
	}
	name, call := value.Text(args.Pos[0]), r.newCall(r.call.Pos)
	lookup, err := r.findLookup(name, call.Pos)
	if err != nil {
		return nil, err
	}
	terms, options := value.NewList(args.Pos[1:]...), args.Named.Copy()
	if !lookup.Lazy {
		finished, err := r.Finish(value.NewList(terms, options))
		if err != nil {
			return nil, lookup.cannotRun(&call, err)
		}
		terms, options = finished.(*value.List).At(0).(*value.List), finished.(*value.List).At(1).(*value.Dict)
	}
	wantList = wantList || options.Flag("wantlist")
	onError := options.Text("errors")
	call.Tolerant = onError == "warn" || onError == "ignore"
	for _, own := range [...]string{"wantlist", "errors", "allow_unsafe"} {
		options.Delete(own)
	}
	known, rest := r.knownTerms(name, terms.Items())
	results, err := r.runLookup(&call, name, lookup, Args{Pos: known, Named: options})
	if rest != nil && wantList {
		return r.shield(rest.With(value.NewList(results...)), value.Unsafe), nil
	} else if rest != nil {
		return rest.With(nil), nil
	}
	if odd, ok := errors.AsType[*NotAList](err); ok && r.env.Profile.LookupsReturnAnything {
		if wantList || !value.Truthy(odd.Result) {
			return r.shield(odd.Result, value.Unsafe), nil
		}
		var parts *value.List
		parts, err = py.AsList(odd.Result)
		results = parts.Items()
	}
	if err != nil {
		if _, unknown := AsUnknown(err); unknown || IsUndefined(err) {
			return nil, err
		}
		if r.env.Profile.OlderTemplateWording {
			err = fmt.Errorf("An unhandled exception occurred while running the lookup plugin '%s': %w", name, err)
		}
		if !call.Tolerant {
			return nil, err
		}
		if onError == "warn" {
			r.env.Warn.Warnf(call.Pos, "%v", err)
		}
		if results = nil; !wantList {
			return value.None, nil
		}
	}
	v, err := r.joinResults(results, wantList)
	if s, ok := v.(value.Str); ok {
		r.note(s.Marks)
	}
	return r.shield(v, value.Unsafe), err
}

// joinResults gives lookup() a lone result as it is, and several strings with commas between them.
func (r *renderer) joinResults(results []value.Value, wantList bool) (value.Value, error) {
	list := value.NewList(results...)
	switch {
	case wantList || len(results) == 0:
		return list, nil
	case len(results) == 1:
		return results[0], nil
	case slices.ContainsFunc(results, isUnknown):
		return dropPart(results[slices.IndexFunc(results, isUnknown)]), nil
	case slices.ContainsFunc(results, func(v value.Value) bool { return !is[value.Str](v) }):
		return list, nil
	}
	args := Args{Pos: []value.Value{list}}
	return r.computed(nil, args, func() (value.Value, error) { return py.CallMethod(",", "join", args) })
}

// unpredictable notes a result that differs each time. It returns the Unknown that stands for it, if one must.
func (ev *Evaluator) unpredictable(name string, pos diag.Pos) value.Value {
	ev.Consulted(Moment)
	if ev.impure++; !ev.PureOnly {
		return nil
	}
	return value.Unknown{Task: name, Pos: pos}
}
