package control

import (
	"context"
	"slices"
	"strings"

	"muster/internal/action"
	"muster/internal/playbook"
	"muster/internal/value"
	"muster/internal/vars"
)

// GatherFacts runs the modules that find a host's facts: setup, unless the settings name others.
func GatherFacts() action.Action { return action.Action{Run: gatherFacts} }

func gatherFacts(ctx context.Context, t *action.Task) (*value.Dict, error) {
	modules, err := factModules(t)
	if err != nil {
		return nil, err
	}
	// The modules always run in turn, which gives the same facts.
	t.Args.Delete("parallel")
	facts, warnings, failed := value.NewDict(), value.NewList(), value.NewDict()
	for _, name := range modules {
		result, err := runFactModule(ctx, t, name)
		if err != nil {
			return nil, err
		}
		if result.Flag("failed") {
			failed.Set(name, result)
		}
		warnings.Append(result.List("warnings").Items()...)
		facts = playbook.Combine(facts, result.Dict("ansible_facts"), true).Copy()
	}
	result := value.NewDict().Set("ansible_facts", facts.Set(vars.GatheredFact, value.Bool(true))).Set("_ansible_verbose_override", value.Bool(true))
	if warnings.Len() > 0 {
		result.Set("warnings", warnings)
	}
	if failed.Len() > 0 {
		result.Set("failed", value.Bool(true)).Set("failed_modules", failed).
			Set("msg", value.String("The following modules failed to execute: "+strings.Join(failed.Names(), ", ")+"."))
	}
	return result, nil
}

func isSetup(name string) bool { return playbook.BuiltinName(name) == "setup" }

func factModules(t *action.Task) ([]string, error) {
	modules := slices.Clone(t.Config.FactsModules)
	chosen, found, err := t.Eval.Variable("ansible_facts_modules")
	if found && err == nil {
		modules, err = groupsOf(chosen)
	}
	if smart := slices.Index(modules, "smart"); smart >= 0 {
		if modules = slices.Delete(modules, smart, smart+1); !slices.ContainsFunc(modules, isSetup) {
			modules = append(modules, "ansible.legacy.setup")
		}
	}
	return modules, err
}

func runFactModule(ctx context.Context, t *action.Task, name string) (*value.Dict, error) {
	found, _, err := t.Content.ResolveAction(name, t.Collections)
	if err != nil {
		return nil, err
	}
	args, err := t.ModuleDefaults(found.Name)
	if err != nil {
		return nil, err
	}
	for option, v := range t.Args.Fields() {
		switch {
		case value.IsNone(v):
		case isSetup(name) || !slices.Contains([]string{"gather_subset", "gather_timeout", "filter"}, option):
			args.Set(option, v)
		default:
			t.Warnf("Not passing %s(%s) to %s", strings.TrimPrefix(option, "gather_"), value.Text(v), name)
		}
	}
	return t.RunModule(ctx, action.Call{Module: name, Args: args})
}

// AsyncStatus asks about a background job.
func AsyncStatus() action.Action {
	return action.Action{Run: func(ctx context.Context, t *action.Task) (*value.Dict, error) {
		var a struct {
			Job  string `arg:"jid,required"`
			Mode string `arg:"mode" default:"status" oneof:"status,cleanup"`
		}
		if err := t.Bind(&a); err != nil {
			return nil, err
		}
		return t.JobStatus(ctx, a.Job, a.Mode)
	}}
}
