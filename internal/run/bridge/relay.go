package bridge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/module"
	"muster/internal/project/content"
	"muster/internal/run/action"
)

// relay does on the task's host what an action plugin asks of its connection; connection.py is its other end.
type relay struct {
	task   *action.Task
	target remote.Target
	// foreign is set when Python has the connection, and asks only for variables.
	foreign bool
}

func (r relay) answer(ctx context.Context, question string, params *value.Dict) (any, error) {
	switch question {
	case "module":
		return r.runModule(ctx, params)
	case "acting_variables":
		return r.variables(texts(params.List("names")))
	case "reset":
		r.task.Pool.Reset(r.target)
		return nil, nil
	}
	// As in Ansible, files move as the login user.
	session, err := r.task.Pool.Session(ctx, r.as(params.Flag("become")))
	if err != nil {
		return nil, err
	}
	switch question {
	case "exec":
		return execute(ctx, session, params)
	case "put":
		return nil, put(ctx, session, params.Text("local"), params.Text("remote"))
	case "fetch":
		return nil, fetch(ctx, session, params.Text("remote"), params.Text("local"))
	}
	return nil, fmt.Errorf("a worker asked for %q, which muster does not know", question)
}

func (r relay) as(become bool) remote.Target {
	if !become {
		r.target.Become = remote.Become{}
	}
	return r.target
}

// variables leaves out the passwords and the variables that fail, unless Python opens the connection.
func (r relay) variables(names []string) (*value.Dict, error) {
	found := value.NewDict()
	for _, name := range names {
		v, ok, err := r.task.ActingVariable(name)
		switch secret := strings.Contains(name, "_pass"); {
		case err != nil && r.foreign:
			return nil, err
		case err != nil || !ok || value.IsOmit(v) || secret && !r.foreign:
		case secret:
			r.task.Bus.AddSecret(value.Text(v))
			fallthrough
		default:
			found.Set(name, v)
		}
	}
	return found, nil
}

func execute(ctx context.Context, session *remote.Session, params *value.Dict) (message, error) {
	var stdin io.Reader
	if text := params.Text("stdin"); text != "" {
		stdin = strings.NewReader(text)
	}
	done, err := session.Exec(ctx, params.Text("command"), stdin)
	fromHost := func(text string) value.Str { return value.String(text).Marked(value.Unsafe) }
	return message{"rc": done.RC, "stdout": fromHost(done.Stdout), "stderr": fromHost(done.Stderr)}, err
}

func put(ctx context.Context, session *remote.Session, local, path string) error {
	file, err := os.Open(local)
	if err != nil {
		return err
	}
	defer file.Close()
	return session.Put(ctx, path, file)
}

func fetch(ctx context.Context, session *remote.Session, path, local string) error {
	file, err := os.Create(local)
	if err != nil {
		return err
	}
	return errors.Join(session.Get(ctx, path, file), file.Close())
}

// runModule is _execute_module. The plugin may have changed its task's settings first.
func (r relay) runModule(ctx context.Context, params *value.Dict) (*value.Dict, error) {
	name := params.Text("name")
	found, ok, err := r.task.Content.ResolveAction(name, r.task.Collections)
	if !ok || found.ModuleName == "" {
		return nil, errorOr(err, "The module %s was not found in configured module paths", name)
	}
	t, services := *r.task, *r.task.Services
	t.Services, t.CalledAs = &services, name
	t.Action = content.Action{Name: found.ModuleName, ModuleName: found.ModuleName, ModulePath: found.ModulePath}
	t.Action.Local = strings.HasPrefix(found.ModuleName, fqcn.Legacy+".")
	t.Check, t.Diff, t.Env = params.Flag("check"), params.Flag("diff"), nil
	for name, text := range params.Dict("environment").Fields() {
		t.Env = append(t.Env, name+"="+value.Text(text))
	}
	if r.target.Becomes() && !params.Flag("become") {
		t.Link = loginLink{t.Link, t.Pool, r.as(false)}
	}
	// A native module that has an action expects to be called by that action.
	if own, paired := t.Actions[found.ModuleName]; paired && !own.Wraps && found.ModulePath != "" {
		services.ForcePython = true
	}
	call := action.Call{Args: value.NewDict().Update(params.Dict("args"))}
	if params.Flag("background") {
		call.Async = t.Async
	}
	if params.Flag("lenient") {
		forgiveUnknownOptions(call.Args, t.Modules[found.ModuleName])
	}
	return t.RunModule(ctx, call)
}

func forgiveUnknownOptions(args *value.Dict, native *module.Module) {
	if native == nil {
		args.Set("_ansible_ignore_unknown_opts", value.Bool(true))
		return
	}
	for _, name := range slices.Clone(args.Names()) {
		if native.CheckNames(native.Name, value.NewDict().Set(name, value.None)) != nil {
			args.Delete(name)
		}
	}
}

// loginLink is a task's link without its become settings.
type loginLink struct {
	action.Link
	pool   *remote.Pool
	target remote.Target
}

func (l loginLink) Target() (remote.Target, error) { return l.target, nil }

func (l loginLink) Send(ctx context.Context, req *module.Request) (*module.Response, error) {
	session, err := l.pool.Session(ctx, l.target)
	if err != nil {
		return nil, err
	}
	return session.Call(ctx, req)
}
