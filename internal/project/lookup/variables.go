package lookup

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/credential"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/project/inventory"
	"muster/internal/py/pyregex"
	"muster/internal/template/jinja"
)

func variable(c call, name string) ([]value.Value, error) {
	v, found, err := c.Evaluator.Variable(name)
	if fallback, _ := c.options.Get("default"); !value.IsNone(fallback) && (!found || c.Profile.VarsDefaultHidesErrors && jinja.IsUndefined(err)) {
		return one(fallback), nil
	} else if !found && err == nil {
		err = jinja.Undefined(c.Profile.TemplateWording("No variable named '%s' was found.", "No variable found with this name: %s"), name)
	}
	return one(v), err
}

func variableNames(c call, pattern string) ([]value.Value, error) {
	re, err := pyregex.Compile(pattern, 0)
	if err != nil {
		return nil, fmt.Errorf("Unable to use \"%s\" as a search parameter: %w", pattern, err)
	}
	var names []value.Value
	for _, name := range c.Evaluator.Scope().Names() {
		if m, err := re.Search(name); err != nil {
			return nil, err
		} else if m != nil {
			names = append(names, value.String(name))
		}
	}
	return names, nil
}

func environment(c call, term string) ([]value.Value, error) {
	words := strings.Fields(term)
	if len(words) == 0 {
		return nil, errors.New("the name of an environment variable is required")
	} else if text, set := c.Config.Process.Lookup(words[0]); set {
		return one(value.String(text).Marked(givenAs(words[0]))), nil
	}
	fallback, given := c.options.Get("default")
	if c.options.Has(jinja.NoDefault) {
		return nil, jinja.Undefined(c.Profile.TemplateWording("The environment variable '%s' is not set.", `The "env" lookup, found an undefined variable: %s`), words[0])
	} else if !given {
		fallback = value.String("")
	}
	return one(fallback), nil
}

// givenAs returns the marks of an environment variable. A credential there is for `debug` to show, and for nothing to keep.
func givenAs(name string) value.Marks {
	if credential.Name(name) {
		return value.Generated
	}
	return 0
}

func setting(c call, name string) ([]value.Value, error) {
	var o struct {
		OnMissing  string `arg:"on_missing" default:"error"`
		PluginType string `arg:"plugin_type"`
		PluginName string `arg:"plugin_name"`
		ShowOrigin bool   `arg:"show_origin"`
	}
	err := c.bind(&o, nil)
	switch v, origin, found := c.Config.Setting(name); {
	case err != nil:
		return nil, err
	case !slices.Contains([]string{"error", "warn", "skip"}, o.OnMissing):
		return nil, fmt.Errorf("Invalid value '%s' for on_missing: valid values are: error, warn, skip", o.OnMissing)
	case (o.PluginType == "") != (o.PluginName == ""):
		return nil, errors.New("Both plugin_type and plugin_name are required, cannot use one without the other.")
	case o.PluginName != "" || !found && c.HasPython():
		return nil, module.UsePython("the setting " + name)
	case found && o.ShowOrigin:
		return one(value.NewList(v, value.String(origin))), nil
	case found:
		return one(v), nil
	case o.OnMissing == "error":
		return nil, fmt.Errorf("Unable to find setting %s", name)
	case o.OnMissing == "warn":
		c.Warn.Warnf(c.Pos, "Skipping, did not find setting %s", name)
	}
	return nil, nil
}

func inventoryHostnames(c call, terms []value.Value) ([]value.Value, error) {
	groups, _ := c.variable("groups").(*value.Dict)
	inv, err := inventory.Load(c.Ctx, nil, inventory.Options{Config: c.Config, Loader: c.Loader})
	if err != nil {
		return nil, err
	}
	for group, members := range groups.Fields() {
		inv.AddGroup(group)
		hosts, _ := members.(*value.List)
		for _, name := range hosts.Items() {
			host, _ := inv.AddHost(value.Text(name))
			inv.AddToGroup(group, host)
		}
	}
	var patterns []string
	for _, term := range spread(terms) {
		patterns = append(patterns, value.Text(term))
	}
	// As in Ansible, a pattern that is in error matches nothing.
	hosts, _ := inv.Match(patterns)
	names := make([]value.Value, len(hosts))
	for i, host := range hosts {
		names[i] = value.String(host.Name).Marked(value.Identity)
	}
	return names, nil
}
