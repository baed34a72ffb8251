package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/project/inventory"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
)

// target resolves the connection settings of a host. Its own variables are in acting, and the task's keywords
// are rendered in own, which differs when the task is delegated.
func (r *round) target(name string, acting, own value.Scope) (remote.Target, error) {
	k := r.keywords(r.Jinja.Evaluator(r.ctx, own), &r.task.Context)
	keywords := remote.Keywords{
		Connection: k.text(playbook.Connection), RemoteUser: k.text(playbook.RemoteUser), Port: k.number(playbook.Port, 0),
		Become: k.flag(playbook.Become, r.Config.Become), BecomeUser: k.text(playbook.BecomeUser), BecomeMethod: k.text(playbook.BecomeMethod),
		BecomeFlags: k.text(playbook.BecomeFlags), BecomeExe: k.text(playbook.BecomeExe),
	}
	if k.err != nil {
		return remote.Target{}, k.err
	}
	return r.resolveTarget(r.ctx, name, acting, keywords)
}

func (e *Engine) resolveTarget(ctx context.Context, name string, acting value.Scope, keywords remote.Keywords) (remote.Target, error) {
	eval := e.Jinja.Evaluator(ctx, acting)
	return remote.Resolve(name, func(variable string) (value.Value, bool, error) {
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
func (it *item) Target() (remote.Target, error) {
	if it.knownTarget == nil {
		target, err := it.targetOf(cmp.Or(it.outcome.delegate, it.host.vars))
		if err != nil {
			return target, err
		}
		it.knownTarget = &target
	}
	return *it.knownTarget, nil
}

// TargetOf implements action.Link.
func (it *item) TargetOf(name string) (remote.Target, error) {
	return it.targetOf(it.Vars.Delegate(name))
}

func (it *item) targetOf(h *vars.Host) (remote.Target, error) {
	acting, err := it.scopeOf(h)
	if err != nil {
		return remote.Target{}, err
	}
	return it.target(h.Name, acting, it.own)
}

// scopeOf returns the task's variables as they are on another host.
func (it *item) scopeOf(h *vars.Host) (value.Scope, error) {
	if h == it.host.vars {
		return it.own, nil
	}
	var scope value.Scope
	scope, err := it.Vars.Scope(it.ctx, it.play, it.task, h)
	if err != nil {
		return nil, err
	}
	// A delegate's variables go by the name of the host that it acts for.
	if h == it.outcome.delegate {
		name, _, _ := it.own.Lookup("inventory_hostname")
		scope = &vars.Overlay{Vars: value.NewDict().Set("inventory_hostname", name), Under: scope}
	}
	if it.local != nil {
		scope = it.local(scope)
	}
	return scope, nil
}

// ActingVariable implements action.Link.
func (it *item) ActingVariable(name string) (value.Value, bool, error) {
	scope, err := it.scopeOf(cmp.Or(it.outcome.delegate, it.host.vars))
	if err != nil {
		return nil, false, err
	}
	return it.Jinja.Evaluator(it.ctx, scope).Variable(name)
}

// HostInventory implements action.Link.
func (it *item) HostInventory(name string) (own *value.Dict, groups []string, found bool) {
	it.Vars.ReadInventory(func(inv *inventory.Inventory) {
		h := inv.Host(name)
		if found = h != nil; !found {
			return
		}
		own = h.Vars
		for _, group := range inv.GroupsOf(h) {
			groups = append(groups, group.Name)
		}
	})
	for _, about := range it.added[name] {
		own, groups, found = own.Copy().Update(about.Dict("host_vars")), append(groups, texts(about.List("groups"))...), true
	}
	return own, groups, found
}

// remember lets the later items of a loop see an addition to the inventory, which is made only when the task ends.
func (x *execution) remember(o *outcome) {
	about := o.data.Dict("add_host")
	name := about.Text("host_name")
	if group, ok := o.data.Get("add_group"); ok {
		name, about = x.host.name, value.NewDict().Set("groups", value.NewList(group, o.data.List("parent_groups")))
	}
	if about == nil {
		return
	}
	if x.added == nil {
		x.added = map[string][]*value.Dict{}
	}
	x.added[name] = append(x.added[name], about)
}

// impliedVars defines the connection variables that the inventory leaves out, from the settings in force,
// so that `ansible_user` has a value when the user came from -u or remote_user.
type impliedVars struct{ it *item }

func (s *impliedVars) Names() []string { return s.it.own.Names() }

func (s *impliedVars) Lookup(name string) (value.Value, value.Marks, bool) {
	v, marks, found := s.it.own.Lookup(name)
	if found || !strings.HasPrefix(name, "ansible_") {
		return v, marks, found
	}
	if name == "ansible_delegated_vars" {
		v = s.delegatedVars()
	} else if slices.Contains(impliedNames[:], name) {
		v = s.fromTarget(name)
	}
	return v, 0, v != nil
}

var impliedNames = [...]string{
	"ansible_host", "ansible_ssh_host", "ansible_user", "ansible_ssh_user", "ansible_port", "ansible_ssh_port",
	"ansible_connection", "ansible_ssh_private_key_file", "ansible_private_key_file", "ansible_timeout", "ansible_ssh_timeout",
	"ansible_shell_executable",
}

func (s *impliedVars) delegatedVars() value.Value {
	o := &s.it.outcome
	if o.delegate == nil {
		return nil
	}
	scope, err := s.it.scopeOf(o.delegate)
	if err != nil {
		return &value.Undefined{Err: err, Broken: true}
	}
	return value.NewDict().Set(o.delegateName, value.DictOver(rawVariables{scope}))
}

// rawVariables shows a scope as a dict, whose templates are rendered where they are read.
type rawVariables struct{ scope value.Scope }

func (r rawVariables) Keys() []string { return r.scope.Names() }

func (r rawVariables) Lookup(name string) (value.Value, bool) {
	v, _, ok := r.scope.Lookup(name)
	return v, ok
}

func (s *impliedVars) fromTarget(name string) value.Value {
	it := s.it
	acting := cmp.Or(it.outcome.delegate, it.host.vars)
	target, err := it.targetOf(acting)
	if plugin, foreign := errors.AsType[*remote.PluginError](err); foreign {
		target = plugin.Target
	} else if err != nil {
		return nil
	}
	// A local connection has no use for these, but a playbook may.
	if target.IsLocal() {
		k := it.keywords(it.Jinja.Evaluator(it.ctx, it.own), &it.task.Context)
		target.Host = cmp.Or(it.outcome.delegateVia, acting.Name)
		target.User, target.Port = cmp.Or(k.text(playbook.RemoteUser), it.Config.RemoteUser), k.number(playbook.Port, it.Config.RemotePort)
	}
	var v value.Value
	switch strings.TrimPrefix(strings.TrimPrefix(name, "ansible_"), "ssh_") {
	case "host":
		v = value.String(target.Host).Marked(value.Identity)
	case "user":
		v = value.String(target.User)
	case "port":
		v = value.Int(target.Port)
	case "connection":
		v = value.String(target.Connection)
	case "private_key_file":
		v = value.String(target.PrivateKeyFile)
	case "timeout":
		v = value.Int(s.it.Config.Timeout)
	case "shell_executable":
		v = value.String(s.it.Config.Executable)
	}
	if !value.Truthy(v) {
		return nil
	}
	return v
}
