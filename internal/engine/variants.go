package engine

import (
	"slices"

	"muster/internal/action/artifacts"
	"muster/internal/jinja"
	"muster/internal/playbook"
	"muster/internal/value"
	"muster/internal/vars"
)

// variant is one way in which a run_once task renders, and the hosts for which it does.
type variant struct {
	parts []part
	hosts []*host
}

// part is the rendered condition, loop or one argument of a task.
type part struct {
	name, text string
	secret     bool
}

// variants sorts the hosts by how the task renders for them, counting only the differences that matter.
// It asks what would change if only the relevant variables were another host's: for a task that fetches,
// all but the host's name and address; for any other, only what follows from its platform.
func (r *round) variants(hosts []*host) ([]*variant, error) {
	first, err := r.sideOf(hosts[0])
	if err != nil {
		return nil, err
	}
	own := &blend{base: first, donor: first, store: r.Vars}
	parts, marks := r.renderParts(own)
	variants := []*variant{{parts: parts, hosts: hosts[:1:1]}}
	fetches := own.fetches || artifacts.Fetches(r.task.Resolved.Name, nil)
	if !fetches && !marks.Has(value.Platform) {
		return variants, nil
	}
	byPlatform := map[platform]*variant{first.platform: variants[0]}
	for _, h := range hosts[1:] {
		other, err := r.sideOf(h)
		if err != nil {
			return nil, err
		}
		found := byPlatform[other.platform]
		if found == nil || fetches {
			found = r.variantFor(&variants, first, other, fetches)
			byPlatform[other.platform] = found
		}
		found.hosts = append(found.hosts, h)
	}
	return variants, nil
}

func (r *round) variantFor(variants *[]*variant, first, other *side, fetches bool) *variant {
	mixed := &blend{base: first, donor: other, store: r.Vars, takes: first.platform.differences(other.platform)}
	if fetches {
		mixed = &blend{base: other, donor: first, store: r.Vars, takes: value.Identity}
	}
	mixed.first, mixed.other = first, other
	parts, _ := r.renderParts(mixed)
	same := func(v *variant) bool { return slices.Equal(v.parts, parts) }
	if i := slices.IndexFunc(*variants, same); i >= 0 {
		return (*variants)[i]
	}
	// The blend can differ where the real hosts agree, as when a template surveys every host.
	if actual, _ := r.renderParts(&blend{base: other, donor: other, store: r.Vars}); slices.Equal(actual, (*variants)[0].parts) {
		return (*variants)[0]
	}
	*variants = append(*variants, &variant{parts: parts})
	return (*variants)[len(*variants)-1]
}

// renderParts renders the task without effects: a lookup that is not a plain read of data does not run.
func (r *round) renderParts(scope *blend) (parts []part, marks value.Marks) {
	add := func(name string, scope value.Scope, render func(*jinja.Evaluator) (value.Value, error)) value.Value {
		eval := r.Jinja.Evaluator(r.ctx, scope)
		eval.PureOnly = true
		v, err := render(eval)
		if err != nil {
			v = value.String("error: " + err.Error())
		}
		marks |= eval.Touched()
		parts = append(parts, part{name, value.Text(v), eval.Touched().Has(value.Secret)})
		return v
	}
	items, control := value.NewList(value.None), loopControl{}
	if r.task.Loop != nil {
		items, _ = add("loop", scope, func(eval *jinja.Evaluator) (list value.Value, err error) {
			if control, err = r.loopControl(eval); err != nil {
				return nil, err
			}
			return loopItems(eval, r.task)
		}).(*value.List)
	}
	for i := range items.Len() {
		inner := value.Scope(scope)
		if r.task.Loop != nil {
			inner = &vars.Overlay{Vars: control.variables(items, i), Under: scope}
		}
		runs := add("when", inner, func(eval *jinja.Evaluator) (value.Value, error) {
			runs, _, err := holds(eval, r.task.When)
			return value.Bool(runs), err
		})
		if !value.Truthy(runs) {
			continue
		}
		args := value.NewDict()
		for name, raw := range argumentsToCompare(r.task).Fields() {
			args.Set(name, add(name, inner, func(eval *jinja.Evaluator) (value.Value, error) { return scope.render(eval, raw) }))
		}
		if line, free := args.Get("arguments"); free {
			args.Set("cmd", line)
		}
		scope.fetches = scope.fetches || artifacts.Fetches(r.task.Resolved.Name, args)
	}
	return parts, marks | scope.asked
}

func argumentsToCompare(t *playbook.Task) *value.Dict {
	args := t.Args.Copy()
	args.Delete("apply")
	if free, ok := args.Delete("_raw_params"); ok {
		args.Set("arguments", free)
	}
	if t.ArgsTemplate != nil {
		args.Set("args", t.ArgsTemplate)
	}
	return args
}
