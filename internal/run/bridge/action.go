package bridge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/module"
	"muster/internal/project/content"
	"muster/internal/run/action"
)

// RunAction runs an action plugin.
func (b *Bridge) RunAction(ctx context.Context, t *action.Task, found content.Action) (*value.Dict, error) {
	if err := b.needCore("the action plugin " + shortName(found.Name)); err != nil {
		return nil, fmt.Errorf("%w: %s", err, t.UsedPython)
	}
	plugin := found.ActionName
	if plugin == "" {
		// Where only muster has an action, Ansible makes a plain module call.
		plugin = "ansible.builtin.normal"
	}
	return b.runTask(ctx, t, "action", message{"plugin": plugin, "apart": found.ActionPath != "" && !b.options.Content.IsCorePath(found.ActionPath)})
}

// runAsAnsibleDoes has ansible-core copy a module to the host and start it, through plain commands.
func (b *Bridge) runAsAnsibleDoes(ctx context.Context, t *action.Task, found content.Action, req *module.Request, with interpreter) (*value.Dict, error) {
	if err := b.needCore("running " + shortName(found.Name) + " without muster's agent"); err != nil {
		return nil, err
	}
	call := *t
	call.Args, call.Env, call.Check, call.Diff, call.Async = req.Args, req.Env, req.Check, req.Diff, req.Async
	interpreters := map[string]string{}
	if with.variable != "" {
		interpreters[with.variable] = with.program
	}
	return b.runTask(ctx, &call, "module", message{"plugin": "ansible.builtin.normal", "module": found.ModuleName, "interpreters": interpreters})
}

func (b *Bridge) runTask(ctx context.Context, t *action.Task, method string, params message) (*value.Dict, error) {
	target, err := t.Target()
	needed, foreign := errors.AsType[*remote.PluginError](err)
	if foreign {
		target = needed.Target
	} else if err != nil {
		return nil, err
	}
	params["task"], params["play"] = describeRunningTask(t, target), describePlay(t.Event.Play)
	params["target"] = describeTarget(t, target, foreign)
	slots := b.actions
	if method == "module" {
		slots = b.slowModules
	}
	call := b.newCall(t.Eval.Scope())
	call.reach = relay{t, target, foreign}.answer
	returned, err := call.run(ctx, slots, method, params)
	if err != nil {
		if ctx.Err() != nil {
			return nil, err
		}
		return nil, errors.Join(call.lost, fmt.Errorf("The action plugin '%s' failed: %w", shortName(t.Action.Name), err))
	}
	result, ok := returned.(*value.Dict)
	switch {
	case !ok:
		return nil, fmt.Errorf("The action plugin '%s' returned a %s, not a dict.", shortName(t.Action.Name), returned.TypeName())
	case result.Flag("unreachable") && call.lost != nil:
		return nil, call.lost
	case result.Flag("unreachable"):
		return nil, &remote.UnreachableError{Msg: result.Text("msg")}
	}
	result.Delete("_ansible_parsed")
	result.Delete("ansible_parsed") // its name from 2.21
	return value.MapStrings(result, func(s value.Str) value.Str {
		if s.Marks.Has(value.Trusted) && b.tracksTrust() {
			return s
		}
		return s.Marked(value.Unsafe)
	}).(*value.Dict), nil
}

func describeRunningTask(t *action.Task, target remote.Target) taskData {
	task, environment := describeTask(t.Event), value.NewDict()
	for _, entry := range t.Env {
		name, text, _ := strings.Cut(entry, "=")
		environment.Set(name, value.String(text))
	}
	task.SearchPath, task.RolePath, task.ResolvedAction = t.SearchPath, t.RolePath, t.Action.Name
	if task.Role == "" && t.RolePath != "" {
		task.Role = filepath.Base(t.RolePath)
	}
	k := task.Keywords
	k["action"], k["args"], k["environment"], k["collections"] = t.CalledAs, t.Args, []*value.Dict{environment}, nil
	k["check_mode"], k["diff"], k["no_log"], k["delegate_to"] = t.Check, t.Diff, t.NoLog, orNone(t.DelegateTo)
	k["become"], k["become_user"], k["become_method"] = target.Becomes(), orNone(target.Become.User), orNone(target.Become.Method)
	k["module_defaults"] = []*value.Dict{moduleDefaults(t)}
	if len(t.Collections) > 0 {
		k["collections"] = append(slices.Clip(t.Collections), fqcn.Legacy)
	}
	if t.Async != nil {
		k["async_val"] = int(t.Async.Limit.Seconds())
	}
	return task
}

// moduleDefaults serves a plugin that chooses a module to run. Defaults that cannot be rendered yet
// are left out, as they may be meant for a later task.
func moduleDefaults(t *action.Task) *value.Dict {
	byModule := value.NewDict()
	for _, name := range t.ModulesWithDefaults() {
		if args, err := t.ModuleDefaults(name); err == nil {
			byModule.Set(name, args)
		}
	}
	return byModule
}

// describeTarget gives the attributes of the play context, and the variables from which the connection
// and become plugins take their options where the host has no variable of its own.
// Python opens a foreign connection itself, and only then learns the passwords.
func describeTarget(t *action.Task, target remote.Target, foreign bool) message {
	host, become := target.Host, target.Become
	if target.IsLocal() {
		host = actingHost(t)
	}
	variables := message{
		"ansible_host": host,
		"ansible_user": orNone(target.User), "ansible_port": orNone(target.Port), "ansible_private_key_file": orNone(target.PrivateKeyFile),
		"ansible_ssh_args": orNone(target.SSHArgs), "ansible_ssh_common_args": orNone(target.CommonArgs),
		"ansible_ssh_extra_args": orNone(target.ExtraArgs), "ansible_become_user": orNone(become.User),
	}
	if foreign {
		variables["ansible_become_exe"], variables["ansible_become_flags"] = orNone(become.Exe), orNone(become.Flags)
		variables["ansible_password"], variables["ansible_become_password"] = orNone(target.Password), orNone(become.Password)
	} else {
		variables["ansible_pipelining"] = true
	}
	maps.DeleteFunc(variables, func(_ string, setting any) bool { return setting == nil })
	return message{"foreign": foreign, "variables": variables, "context": message{
		"connection": target.Connection, "remote_addr": host, "remote_user": orNone(target.User), "port": orNone(target.Port),
		"private_key_file": orNone(target.PrivateKeyFile), "executable": target.Shell,
		"become": target.Becomes(), "become_method": orNone(become.Method), "become_user": orNone(become.User),
	}}
}
