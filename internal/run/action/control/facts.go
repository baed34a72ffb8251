package control

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/async"
	"muster/internal/host/module/facts"
	"muster/internal/project/vars"
	"muster/internal/run/action"
	"muster/internal/template/filter"
)

// GatherFacts runs the modules that find a host's facts: setup, unless the settings name others.
func GatherFacts() action.Action {
	return action.Action{Traits: action.Like(facts.Setup()), Run: gatherFacts, OnlyCalls: true}
}

func gatherFacts(ctx context.Context, t *action.Task) (*value.Dict, error) {
	// Only ansible-core knows which module gathers for a network OS.
	if system, found, err := t.Eval.Variable("ansible_network_os"); found && err == nil && value.Truthy(system) {
		t.UsedPython = "the host has ansible_network_os"
		return t.Python.RunAction(ctx, t, t.Action)
	}
	modules, err := factModules(t)
	if err != nil {
		return nil, err
	}
	results, err := runFactModules(ctx, t, modules)
	if err != nil {
		return nil, err
	}
	facts, warnings, failed := value.NewDict(), value.NewList(), value.NewDict()
	for i, result := range results {
		if result.Flag("failed") {
			failed.Set(modules[i], result)
		}
		warnings.Append(result.List("warnings").Items()...)
		facts = filter.MergeFacts(facts, result.Dict("ansible_facts").Copy())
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

// isSetup goes by the name as the settings write it, as Ansible does.
func isSetup(name string) bool { return fqcn.Short(name) == "setup" }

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

// runFactModules runs several modules side by side as background jobs, unless `parallel` says not to.
func runFactModules(ctx context.Context, t *action.Task, modules []string) ([]*value.Dict, error) {
	job, err := factJob(t, len(modules))
	results := make([]*value.Dict, len(modules))
	for i := 0; i < len(modules) && err == nil; i++ {
		results[i], err = runFactModule(ctx, t, modules[i], job)
	}
	for i := 0; i < len(modules) && err == nil && job != nil; i++ {
		results[i], err = awaitFacts(ctx, t, results[i])
	}
	return results, err
}

// factJob returns nil when the modules run in turn.
func factJob(t *action.Task, modules int) (*module.Async, error) {
	if chosen, found, _ := t.Eval.Variable("ansible_facts_parallel"); found {
		t.Args.Set("parallel", chosen)
	}
	parallel := flagOf(t.Args, "parallel", modules > 1)
	if t.Args.Delete("parallel"); !parallel {
		return nil, nil
	}
	seconds, _ := strconv.Atoi(t.Args.Text("gather_timeout"))
	dir, err := t.AsyncDir()
	return &module.Async{Limit: cmp.Or(time.Duration(seconds)*time.Second, 24*time.Hour), Dir: dir}, err
}

func awaitFacts(ctx context.Context, t *action.Task, status *value.Dict) (_ *value.Dict, err error) {
	job := status.Text("ansible_job_id")
	if job == "" {
		return status, nil
	}
	for err == nil && !status.Flag("finished") && !status.Flag("failed") {
		if err = action.Sleep(ctx, 50*time.Millisecond); err == nil {
			status, err = t.JobStatus(ctx, job, "status")
		}
	}
	if err == nil {
		_, err = t.JobStatus(ctx, job, "cleanup")
	}
	return status, err
}

func runFactModule(ctx context.Context, t *action.Task, name string, job *module.Async) (*value.Dict, error) {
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
	return t.RunModule(ctx, action.Call{Module: name, Args: args, Async: job})
}

// AsyncStatus asks about a background job.
func AsyncStatus() action.Action {
	return action.Action{Traits: action.Like(async.Status()), Run: func(ctx context.Context, t *action.Task) (*value.Dict, error) {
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
