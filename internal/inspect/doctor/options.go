package doctor

import (
	"errors"
	"slices"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/project/playbook"
	"muster/internal/template/jinja"
)

// unknownOption is an option that a native module does not have. It is judged last, when every variable has been seen.
type unknownOption struct {
	name, hint string
	value      value.Value
	pos        diag.Pos
	// dormant is that of the examination when the option was met.
	dormant bool
}

// options finds the misspelt options of a module that takes its arguments as they are.
func (x *examination) options(t *playbook.Task) {
	native := x.Services.Modules[t.Resolved.Name]
	if chosen, hasAction := x.Services.Actions[t.Resolved.Name]; hasAction && !chosen.Wraps || native == nil {
		return
	}
	args := t.Args.Copy()
	args.Delete("_raw_params")
	t.ModerniseArgs(args)
	for {
		fault, ok := errors.AsType[*module.ArgError](native.CheckNames(t.Action.S, args))
		if !ok {
			return
		}
		pos := args.KeyPos(fault.Option).Or(t.Pos)
		given, found := args.Delete(fault.Option)
		if !found {
			return
		}
		if !jinja.IsTemplate(fault.Option) {
			hint := diag.DidYouMean(fault.Option, fault.Supported)
			x.unknownOptions = append(x.unknownOptions, unknownOption{t.Resolved.Name + ": " + fault.Option, hint, given, pos, x.dormant})
		}
	}
}

// judgeOptions reports the unknown options. One that renders to omit never reaches the module.
func (x *examination) judgeOptions() {
	for _, o := range x.unknownOptions {
		if x.dormant = o.dormant; x.mayOmit(o.value, map[string]bool{}) {
			x.add(Unchecked, "option", o.name, "The module has no such option, so the task fails if its value is ever not omit.", o.pos)
		} else {
			x.add(Unsupported, "option", o.name, o.hint, o.pos)
		}
	}
	x.dormant = false
}

// mayOmit reports whether a value is a template that mentions omit, itself or through any definition of a variable that it reads.
func (x *examination) mayOmit(v value.Value, followed map[string]bool) bool {
	text, isText := v.(value.Str)
	if !isText || !jinja.IsTemplate(text.S) {
		return false
	}
	if playbook.MentionsOmit(text) {
		return true
	}
	references, _ := jinja.References(text)
	return slices.ContainsFunc(references, func(r jinja.Reference) (omits bool) {
		if r.Kind != jinja.VariableName || followed[r.Name] {
			return false
		}
		followed[r.Name] = true
		for _, vars := range x.definitions {
			if definition, found := vars.Get(r.Name); found {
				value.MapStrings(definition, func(inner value.Str) value.Str {
					omits = omits || x.mayOmit(inner, followed)
					return inner
				})
			}
		}
		return omits
	})
}
