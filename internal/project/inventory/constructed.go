package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/template/jinja"
)

// pluginSettings loads the file that configures one of muster's own plugins.
func (r *reader) pluginSettings(plugin string) (*value.Dict, error) {
	settings, err := r.Loader.LoadVars(r.source)
	if err == nil && fqcn.Short(settings.Text("plugin")) != plugin {
		err = diag.Errorf(settings.KeyPos("plugin"), "the file must say `plugin: %s`", plugin)
	}
	return settings, err
}

type dictScope struct{ vars *value.Dict }

func (s dictScope) Names() []string { return s.vars.Names() }

func (s dictScope) Lookup(name string) (value.Value, value.Marks, bool) {
	v, ok := s.vars.Get(name)
	return v, 0, ok
}

func option(settings *value.Dict, name string, fallback bool) bool {
	if v, _ := settings.Get(name); !value.IsNone(v) {
		truth, _ := value.ParseBool(v)
		return truth
	}
	return fallback
}

// constructor sets variables on, and groups, the hosts that earlier sources gave.
type constructor struct {
	*reader
	compose, conditions                   *value.Dict
	keyed                                 *value.List
	strict, leadingSeparator, useVarFiles bool
	// extra are the extra variables, where compose and keys may see them.
	extra *value.Dict
}

func (r *reader) readConstructed() error {
	settings, err := r.pluginSettings("constructed")
	if err != nil {
		return err
	}
	c := constructor{
		reader: r, strict: option(settings, "strict", false),
		leadingSeparator: option(settings, "leading_separator", true), useVarFiles: option(settings, "use_vars_plugins", false),
	}
	if option(settings, "use_extra_vars", r.Config.InventoryUseExtraVars) {
		c.extra = r.ExtraVars
	}
	var composeErr, conditionsErr, keyedErr error
	c.compose, composeErr = field[*value.Dict](settings, "compose")
	c.conditions, conditionsErr = field[*value.Dict](settings, "groups")
	c.keyed, keyedErr = field[*value.List](settings, "keyed_groups")
	if err := cmp.Or(composeErr, conditionsErr, keyedErr); err != nil {
		return err
	}
	for _, host := range r.hostOrder {
		if err := cmp.Or(r.ctx.Err(), c.composeVars(host)); err != nil {
			return err
		}
		if err := c.group(host); err != nil {
			return err
		}
	}
	return nil
}

func (c *constructor) evaluator(host *Host) (*jinja.Evaluator, error) {
	// Until every source has been read, a group is below `all` only if its source put it there.
	s, groups := c.newStack(c.parsed, ""), reachable(host.groups, parentsOf)
	slices.SortFunc(groups, byPrecedence)
	if !c.useVarFiles {
		s.inventoryDirs = nil
	}
	s.addInline(groups)
	s.addFiles(s.inventoryDirs, nil, groups)
	s.addHost(host)
	if c.CachedFacts != nil {
		s.add("fact cache", c.CachedFacts(host.Name))
	}
	vars := c.Flatten(s.layers).
		Set("inventory_hostname", value.String(host.Name)).
		Set("inventory_hostname_short", value.String(host.ShortName())).
		Set("group_names", value.Strings(c.GroupNames(host)))
	return c.Templates.Evaluator(c.ctx, dictScope{vars}), s.err
}

// evaluate gives the value of an entry of `compose`, or of a key.
func (c *constructor) evaluate(ev *jinja.Evaluator, expression value.Value) (value.Value, error) {
	text, isText := expression.(value.Str)
	ev = ev.With(c.extra)
	ev.NoLookups = c.Profile.ComposesWithoutLookups
	var v value.Value
	var err error
	switch {
	case c.Profile.RendersToText:
		// So a number is the expression that it is spelled like, and a computed one becomes text.
		v, err = ev.Resolve(inTemplate("{{ %s }}", expression))
	case isText:
		v, err = ev.BareExpression(text)
	default:
		return nil, fmt.Errorf("an expression must be text, not %s: put it in quotes", value.Repr(expression))
	}
	if _, usesLookup := value.FindUnknown(v); usesLookup {
		return nil, errors.New("lookups are disabled here")
	}
	return v, err
}

func inTemplate(format string, expression value.Value) value.Str {
	text, isText := expression.(value.Str)
	if !isText {
		text = value.Written(value.Repr(expression), value.PosOf(expression))
	}
	return text.Part(fmt.Sprintf(format, text.S))
}

func (c *constructor) holds(ev *jinja.Evaluator, condition value.Value) (bool, error) {
	if c.Profile.RendersToText {
		v, err := ev.Resolve(inTemplate("{%% if %s %%}1{%% endif %%}", condition))
		return value.Truthy(v), err
	}
	v, err := ev.Condition(condition)
	return value.Truthy(v), err
}

// failure is nil unless the plugin is strict.
func (c *constructor) failure(at value.Value, format string, args ...any) error {
	if !c.strict {
		return nil
	}
	return diag.Errorf(value.PosOf(at), format, args...)
}

func (c *constructor) composeVars(host *Host) error {
	if c.compose.Len() == 0 {
		return nil
	}
	ev, err := c.evaluator(host)
	if err != nil {
		return err
	}
	for name, expression := range c.compose.All() {
		if v, err := c.evaluate(ev, expression); err == nil && !value.IsOmit(v) {
			c.setVar(host.Vars, name, v)
		} else if err != nil && c.strict {
			return c.failure(name, "Could not set %s for host %s: %w", value.Text(name), host.Name, err)
		}
	}
	return nil
}

func (c *constructor) group(host *Host) error {
	ev, err := c.evaluator(host)
	if err != nil {
		return err
	}
	for name, condition := range c.conditions.Fields() {
		if holds, err := c.holds(ev, condition); err == nil && holds {
			c.ensureGroup(safeGroupName(name)).addHost(host)
		} else if err != nil && c.strict {
			return c.failure(condition, "Could not add host %s to group %s: %w", host.Name, name, err)
		}
	}
	for _, entry := range c.keyed.Items() {
		rule, _ := entry.(*value.Dict)
		if rule.Len() == 0 {
			return diag.Errorf(value.PosOf(entry), "Invalid keyed group entry, it must be a dictionary with a key")
		}
		if err := c.groupByKey(ev, host, rule); err != nil {
			return diag.At(rule.Pos, err)
		}
	}
	return nil
}

func (c *constructor) groupByKey(ev *jinja.Evaluator, host *Host, rule *value.Dict) error {
	expression := setting(rule, "key", value.None)
	key, err := c.evaluate(ev, expression)
	if err != nil {
		return c.failure(expression, "Could not generate group for host %s from %s entry: %w", host.Name, value.Text(expression), err)
	}
	hasDefault := !value.IsNone(setting(rule, "default_value", nil))
	if hasDefault && !value.IsNone(setting(rule, "trailing_separator", nil)) {
		return errors.New("parameters are mutually exclusive for keyed groups: default_value|trailing_separator")
	}
	if !value.Truthy(key) && !(isBlank(key) && hasDefault) {
		if kind := key.TypeName(); kind == "list" || kind == "dict" {
			return nil
		}
		return c.failure(expression, "No key or key resulted empty for %s in host %s, invalid entry", value.Text(expression), host.Name)
	}
	names, err := c.keyedNames(rule, key)
	if err != nil {
		return err
	}
	parent, named := rule.Get("parent_group")
	if named {
		if parent, err = ev.With(c.extra).Resolve(parent); err != nil {
			return c.failure(rule, "Could not generate parent group for host %s: %w", host.Name, err)
		}
	}
	for _, name := range names {
		group := c.ensureGroup(safeGroupName(name))
		group.addHost(host)
		if named && !isBlank(parent) && !value.IsOmit(parent) {
			if _, err := c.ensureGroup(safeGroupName(value.Text(parent))).addChild(group); err != nil {
				return err
			}
		}
	}
	return nil
}

func isBlank(v value.Value) bool { return value.IsNone(v) || value.Text(v) == "" }

// setting returns an entry's value even if it is null.
func setting(rule *value.Dict, name string, fallback value.Value) value.Value {
	if v, ok := rule.Get(name); ok {
		return v
	}
	return fallback
}

func (c *constructor) keyedNames(rule *value.Dict, key value.Value) (names []string, err error) {
	prefix, separator := value.Text(setting(rule, "prefix", value.String(""))), value.Text(setting(rule, "separator", value.String("_")))
	if prefix != "" || c.leadingSeparator {
		prefix += separator
	}
	isEmpty := func(v value.Value) bool { return isBlank(v) && !(value.IsNone(v) && c.Profile.NoneNamesGroups) }
	text := func(v value.Value) string {
		if fallback := setting(rule, "default_value", nil); isEmpty(v) && !value.IsNone(fallback) {
			return value.Text(fallback)
		}
		return value.Text(v)
	}
	switch key := key.(type) {
	case value.Str, value.NoneType:
		names = []string{prefix + text(key)}
	case *value.List:
		for _, item := range key.Items() {
			names = append(names, prefix+text(item))
		}
	case *value.Dict:
		for name, item := range key.Fields() {
			if !isEmpty(item) || setting(rule, "trailing_separator", nil) != value.Bool(false) {
				name += separator + text(item)
			}
			names = append(names, prefix+name)
		}
	default:
		if !c.Profile.NumbersNameGroups || c.Templates.Native || key.TypeName() == "bool" {
			return nil, fmt.Errorf("Invalid group name format, expected a string or a list of them or dictionary, got: %s", key.TypeName())
		}
		names = []string{prefix + text(key)}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" }), nil
}
