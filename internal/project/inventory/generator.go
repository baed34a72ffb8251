package inventory

import (
	"cmp"
	"errors"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/template/jinja"
)

// readGenerator adds a host for each way to choose one value from every layer.
func (r *reader) readGenerator() error {
	settings, err := r.pluginSettings("generator")
	if err != nil {
		return err
	}
	hosts, layers := settings.Dict("hosts"), settings.Dict("layers")
	if hosts == nil || layers == nil {
		return errors.New("the generator needs the dictionaries `hosts` and `layers`")
	}
	choices := []*value.Dict{value.NewDict()}
	for name := range layers.Fields() {
		layer, err := field[*value.List](layers, name)
		if err != nil {
			return err
		}
		if len(choices)*layer.Len() > maxExpansion {
			return diag.At(layers.KeyPos(name), errTooMany)
		}
		var longer []*value.Dict
		for _, choice := range choices {
			for _, v := range layer.Items() {
				longer = append(longer, choice.Copy().Set(name, v))
			}
		}
		choices = longer
	}
	for _, choice := range choices {
		if option(settings, "use_extra_vars", r.Config.InventoryUseExtraVars) {
			choice = r.ExtraVars.Copy().Update(choice)
		}
		if err := cmp.Or(r.ctx.Err(), r.generateHost(r.Templates.Evaluator(r.ctx, dictScope{choice}), hosts)); err != nil {
			return err
		}
	}
	return nil
}

func generatedName(ev *jinja.Evaluator, element *value.Dict) (string, error) {
	name, named := element.Get("name")
	if named {
		var err error
		if name, err = ev.Resolve(name); err != nil {
			return "", err
		}
	}
	if isBlank(name) {
		return "", diag.Errorf(element.KeyPos("name"), "each host and parent of a generator needs a name")
	}
	return value.Text(name), nil
}

func (r *reader) generateHost(ev *jinja.Evaluator, element *value.Dict) error {
	name, err := generatedName(ev, element)
	if err != nil {
		return err
	}
	host := r.ensureHost(name, 0)
	return r.generateParents(ev, element, func(parent *Group) (bool, error) { return parent.addHost(host), nil })
}

func (r *reader) generateParents(ev *jinja.Evaluator, child *value.Dict, join func(parent *Group) (bool, error)) error {
	parents, err := field[*value.List](child, "parents")
	if err != nil {
		return err
	}
	for _, item := range parents.Items() {
		element, _ := item.(*value.Dict)
		group, err := r.generateGroup(ev, element)
		if err == nil {
			_, err = join(group)
		}
		if err == nil {
			err = r.generateParents(ev, element, func(parent *Group) (bool, error) { return parent.addChild(group) })
		}
		if err != nil {
			return diag.At(value.PosOf(item), err)
		}
	}
	return nil
}

func (r *reader) generateGroup(ev *jinja.Evaluator, element *value.Dict) (*Group, error) {
	name, err := generatedName(ev, element)
	if err != nil {
		return nil, err
	}
	vars := value.NewDict()
	for key, v := range element.Dict("vars").All() {
		// Templates inside lists and dicts are left for the run.
		if _, isText := v.(value.Str); isText {
			if v, err = ev.Resolve(v); err != nil {
				return nil, err
			}
		}
		vars.SetKey(key, v)
	}
	group := r.ensureGroup(name)
	return group, r.setGroupVars(group, vars)
}
