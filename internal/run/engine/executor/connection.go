package executor

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/engine/keyword"
)

// errUnknownTarget keeps a walk from connecting to an address that it does not have.
var errUnknownTarget = errors.New("the connection settings depend on the result of an earlier task")

// target resolves the connection settings of a host, whose variables are in acting. The task's keywords are rendered
// with the variables of the task's own host, which is another when the task is delegated.
func (it *Item) target(name string, acting value.Scope) (remote.Target, error) {
	k := it.keywordsWithoutImplied()
	keywords := remote.Keywords{
		Connection: k.Text(playbook.Connection), RemoteUser: k.Text(playbook.RemoteUser), Port: k.Number(playbook.Port, 0),
		Become: k.Flag(playbook.Become, it.Env.Config.Become), BecomeUser: k.Text(playbook.BecomeUser), BecomeMethod: k.Text(playbook.BecomeMethod),
		BecomeFlags: k.Text(playbook.BecomeFlags), BecomeExe: k.Text(playbook.BecomeExe),
	}
	if k.Err != nil {
		return remote.Target{}, k.Err
	}
	return it.Env.Target(it.Ctx, name, acting, keywords)
}

// keywordsWithoutImplied is for the keywords from which the implied variables follow.
func (it *Item) keywordsWithoutImplied() *keyword.Reader {
	return it.Env.Keywords(it.Env.Jinja.Evaluator(it.Ctx, it.Own), &it.Task.Context)
}

// Target resolves a host's connection settings from its variables and a task's keywords.
func (e *Env) Target(ctx context.Context, name string, acting value.Scope, keywords remote.Keywords) (remote.Target, error) {
	eval, sieve := e.Jinja.Evaluator(ctx, acting), vars.NewSieve(acting)
	return remote.Resolve(name, func(variable string) (value.Value, bool, error) {
		if sieve.Lacks(variable) {
			return nil, false, nil
		}
		v, found, err := eval.Variable(variable)
		if _, unknown := v.(value.Unknown); unknown {
			return nil, false, errUnknownTarget
		}
		if found && err == nil && strings.Contains(variable, "_pass") {
			e.Bus.AddSecret(value.Text(v))
		}
		return v, found && !value.IsOmit(v), err
	}, keywords, e.Connections)
}

// Target implements action.Link.
func (it *Item) Target() (remote.Target, error) {
	if it.knownTarget == nil {
		target, err := it.targetOf(cmp.Or(it.Outcome.Delegate, it.Host))
		if err != nil {
			return target, err
		}
		it.knownTarget = &target
	}
	return *it.knownTarget, nil
}

// TargetOf implements action.Link.
func (it *Item) TargetOf(name string) (remote.Target, error) {
	return it.targetOf(it.Env.Vars.Delegate(name))
}

func (it *Item) targetOf(h *vars.Host) (remote.Target, error) {
	acting, err := it.scopeOf(h)
	if err != nil {
		return remote.Target{}, err
	}
	return it.target(h.Name, acting)
}

// scopeOf returns the task's variables as they are on another host.
func (it *Item) scopeOf(h *vars.Host) (value.Scope, error) {
	if h == it.Host {
		return it.Own, nil
	}
	var scope value.Scope
	scope, err := it.Env.Vars.Scope(it.Ctx, it.Step.Play, it.Task, h)
	if err != nil {
		return nil, err
	}
	// A delegate's variables go by the name of the host that it acts for.
	if h == it.Outcome.Delegate {
		name, _, _ := it.Own.Lookup("inventory_hostname")
		scope = &vars.Overlay{Vars: value.NewDict().Set("inventory_hostname", name), Under: scope}
	}
	if it.local != nil {
		scope = it.local(scope)
	}
	return scope, nil
}

// ActingVariable implements action.Link.
func (it *Item) ActingVariable(name string) (value.Value, bool, error) {
	scope, err := it.scopeOf(cmp.Or(it.Outcome.Delegate, it.Host))
	if err != nil {
		return nil, false, err
	}
	return it.Env.Jinja.Evaluator(it.Ctx, scope).Variable(name)
}
