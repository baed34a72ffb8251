// Package commands holds the actions that run a user's command line: shell, raw and script.
package commands

import (
	"context"
	"reflect"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/command"
	"muster/internal/run/action"
)

type shellArgs struct{ command.Args }

func (a shellArgs) Artifacts() []module.Artifact {
	a.UsesShell = true
	return a.Args.Artifacts()
}

// Shell runs a command line, through the command module.
func Shell() action.Action {
	traits := action.Like(command.Command())
	traits.Args = reflect.TypeFor[shellArgs]()
	return action.Action{Traits: traits, Run: runShell, OneCall: true, OnlyCalls: true, Async: true}
}

func runShell(ctx context.Context, t *action.Task) (*value.Dict, error) {
	if t.Args.Has("expand_argument_vars") {
		return nil, action.Refusef("Unsupported parameters for (%s) module: expand_argument_vars", t.CalledAs)
	}
	target, err := t.Target()
	if err != nil {
		return nil, err
	}
	if t.Args.Text("executable") == "" && target.Shell != "/bin/sh" {
		t.Args.Set("executable", value.String(target.Shell))
	}
	t.Args.Set("_uses_shell", value.Bool(true))
	return t.RunModule(ctx, action.Call{Module: "ansible.legacy.command", Args: t.Args, Async: t.Async, Inputs: t.Supplied})
}
