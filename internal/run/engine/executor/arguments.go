package executor

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/kvargs"
	"muster/internal/project/playbook"
	"muster/internal/run/action"
	"muster/internal/template/jinja"
)

// arguments renders a task's arguments. From weakest to strongest they come from module_defaults,
// the `args` template, a template in place of the arguments, and the arguments themselves.
func (it *Item) arguments(name string, chosen action.Action) (*value.Dict, error) {
	args, err := it.layeredArguments(name, chosen)
	if err != nil {
		return nil, it.argumentFault(name, err)
	}
	// A lookup's items are unsafe in the classic profile, and so is a template that they pick out of `hostvars`.
	if loop := it.Task.Loop; chosen.Traits.Purpose == action.SetsVariables && it.Env.Profile.LenientHostvars && loop != nil && loop.With != "" {
		args = value.MapStrings(args, jinja.Settled).(*value.Dict)
	}
	it.Task.ModerniseArgs(args)
	it.Env.Bus.Give(it.Step.Event, args)
	return args, nil
}

func (it *Item) layeredArguments(name string, chosen action.Action) (*value.Dict, error) {
	own, layers, unrendered := it.Task.Args, it.Task.DefaultsFor(name), chosen.Unrendered
	if it.Task.ArgsTemplate != nil {
		layers = append(layers, it.Task.ArgsTemplate)
	}
	if free, ok := own.Get(kvargs.RawParams); ok && !chosen.Traits.FreeForm && !playbook.IsCommandLine(name) && !playbook.IsCommandLine(it.Task.Action.S) {
		if text, _ := value.AsString(free); !jinja.IsTemplate(text) {
			return nil, diag.Errorf(value.PosOf(free), "Action '%s' does not support raw params: it has extra params %s.", name, value.Repr(free)).
				WithHelp("Write each option as name=value, or give the options as a mapping.")
		}
		own = own.Copy()
		own.Delete(kvargs.RawParams)
		layers = append(layers, free)
	}
	args, err := it.renderEach(own, unrendered)
	if err != nil || len(layers) == 0 {
		return args, err
	}
	under, err := it.mergeLayers(layers, own, unrendered)
	if err != nil {
		return nil, err
	}
	// An argument that renders to omit takes its default away too.
	for _, name := range own.Names() {
		under.Delete(name)
	}
	under.Pos = own.Pos
	return under.Update(args), nil
}

// mergeLayers renders mappings of arguments, weakest first, leaving out what is overridden anyway.
func (it *Item) mergeLayers(layers []value.Value, overridden *value.Dict, unrendered []string) (*value.Dict, error) {
	merged := value.NewDict()
	for _, layer := range layers {
		var dict *value.Dict
		var err error
		if raw, ok := layer.(*value.Dict); ok {
			raw = raw.Copy()
			for _, name := range overridden.Names() {
				raw.Delete(name)
			}
			dict, err = it.renderEach(raw, unrendered)
		} else {
			dict, err = it.renderMapping(layer)
		}
		if err != nil {
			return nil, err
		}
		merged.Update(dict)
	}
	return merged, nil
}

// renderMapping renders a template that stands for several arguments.
func (it *Item) renderMapping(template value.Value) (*value.Dict, error) {
	rendered, err := it.Eval.Resolve(template)
	if err != nil {
		return nil, err
	}
	switch rendered := rendered.(type) {
	case *value.Dict:
		return rendered, nil
	case value.NoneType, value.OmitType, value.Unknown:
		return nil, nil
	case value.Str:
		if parsed, err := kvargs.Parse(rendered); err == nil && it.Env.Profile.ArgsFromText && !rendered.Marks.Has(value.Unsafe) && !parsed.Has(kvargs.RawParams) {
			return parsed, nil
		}
	}
	if it.Env.Profile.OlderTaskWording {
		return nil, diag.Errorf(value.PosOf(template), "invalid or malformed argument: '%s'", value.Text(rendered))
	}
	return nil, diag.Errorf(value.PosOf(template), "Task args must resolve to a 'dict' not '%s'.", rendered.TypeName())
}

func (it *Item) renderEach(raw *value.Dict, unrendered []string) (*value.Dict, error) {
	args := value.NewDictSize(raw.Len())
	args.Pos = raw.Pos
	for key, v := range raw.All() {
		name := value.Text(key)
		var err error
		if !slices.Contains(unrendered, name) {
			v, err = it.Eval.Resolve(v)
		}
		if err == nil && strings.Contains(name, "{") {
			key, err = it.Eval.Resolve(key)
		}
		if err != nil && it.Env.Profile.OlderTaskWording {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("Error while resolving value for '%s': %w", name, diag.At(raw.KeyPos(name), err))
		}
		if !value.IsOmit(v) {
			args.SetKey(key, v)
		}
	}
	return args, nil
}

func (it *Item) argumentFault(name string, err error) error {
	switch {
	case !it.Env.Profile.OlderTaskWording:
		return fmt.Errorf("Finalization of task args for '%s' failed: %w", name, err)
	case jinja.IsUndefined(err):
		return fmt.Errorf("The task includes an option with an undefined variable.. %w", err)
	}
	return err
}

// ModuleDefaults implements action.Link.
func (it *Item) ModuleDefaults(fullName string) (*value.Dict, error) {
	return it.mergeLayers(it.Task.DefaultsFor(fullName), nil, nil)
}

// ModulesWithDefaults implements action.Link.
func (it *Item) ModulesWithDefaults() []string { return it.Task.ModulesWithDefaults() }
