package control

import (
	"context"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/project/playbook"
	"muster/internal/run/action"
)

// checkOptions refuses an option that the action does not have, in the words Ansible uses for its simplest actions.
func checkOptions(t *action.Task, valid ...string) error {
	for _, name := range t.Args.Names() {
		if !slices.Contains(valid, name) {
			return &diag.Error{
				Pos: t.Args.KeyPos(name), Help: diag.DidYouMean(name, valid),
				Err: action.Refusef("Invalid options for %s: %s", t.CalledAs, name),
			}
		}
	}
	return nil
}

func flagOf(args *value.Dict, name string, fallback bool) bool {
	v, _ := args.Get(name)
	if value.IsNone(v) {
		return fallback
	}
	set, _ := value.ParseBool(v)
	return set
}

// SetFact sets variables for a host.
func SetFact() action.Action {
	traits := harmless(action.SetsVariables)
	traits.StoresArguments = true
	return action.Action{Traits: traits, Run: setFact, Local: true}
}

func setFact(_ context.Context, t *action.Task) (*value.Dict, error) {
	facts, cacheable := t.Args, flagOf(t.Args, "cacheable", false)
	if facts.Delete("cacheable"); facts.Len() == 0 {
		return nil, action.Refusef("No key/value pairs provided, at least one is required for this action to succeed")
	}
	for key, v := range facts.All() {
		if err := checkName(t, key); err != nil {
			return nil, err
		}
		if t.Profile.LenientHostvars {
			facts.SetKey(key, value.MapStrings(v, renderLater))
		}
		if text, ok := value.AsString(v); ok && t.Profile.SetFactBooleans && !t.Config.Jinja2Native && len(text) <= len("false") {
			switch strings.ToLower(text) {
			case "true", "yes":
				facts.SetKey(key, value.Bool(true))
			case "false", "no":
				facts.SetKey(key, value.Bool(false))
			}
		}
	}
	playbook.WarnIfReserved(t.Bus.Warn, t.Profile, facts)
	return value.NewDictSize(4).Set("ansible_facts", facts).Set("_ansible_facts_cacheable", value.Bool(cacheable)), nil
}

// renderLater makes a template that `hostvars` left as it was a template again, for the tasks that read the fact.
func renderLater(s value.Str) value.Str {
	if s.Marks.Has(value.Unrendered) && !s.Marks.Has(value.Unsafe) {
		s.Marks = s.Marks&^value.Unrendered | value.Trusted
	}
	return s
}

func checkName(t *action.Task, key value.Value) error {
	err := playbook.CheckVariableName(key)
	if err != nil && t.Profile.OlderTaskWording {
		return diag.At(value.PosOf(key), module.Failf("The variable name '%s' is not valid. Variables must start with a letter or "+
			"underscore character, and contain only letters, numbers and underscores.", value.Text(key)))
	}
	return err
}

// SetStats records figures for the recap.
func SetStats() action.Action {
	return action.Action{Traits: harmless(action.Acts), Run: setStats, Local: true}
}

func setStats(_ context.Context, t *action.Task) (*value.Dict, error) {
	if err := checkOptions(t, "data", "per_host", "aggregate"); err != nil {
		return nil, err
	}
	data := t.Args.Dict("data")
	if data == nil && t.Args.Has("data") {
		return nil, module.Failf("The 'data' option needs to be a dictionary/hash")
	}
	for _, key := range data.Keys() {
		if err := checkName(t, key); err != nil {
			return nil, err
		}
	}
	stats := value.NewDict().Set("data", data.Copy()).
		Set("per_host", value.Bool(flagOf(t.Args, "per_host", false))).Set("aggregate", value.Bool(flagOf(t.Args, "aggregate", true)))
	return value.NewDict().Set("changed", value.Bool(false)).Set("ansible_stats", stats), nil
}
