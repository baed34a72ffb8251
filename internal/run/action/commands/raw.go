package commands

import (
	"context"
	"errors"
	"reflect"

	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/module"
	"muster/internal/host/module/command"
	"muster/internal/host/module/fileuse"
	"muster/internal/py/shellwords"
	"muster/internal/run/action"
)

type rawArgs struct {
	Line       string `arg:"_raw_params" fetch:"names"`
	Executable string `arg:"executable"`
}

func (a rawArgs) Artifacts() []module.Artifact {
	return []module.Artifact{command.Line{Text: a.Line, Shell: true}}
}

func (a rawArgs) Files() fileuse.Use { return fileuse.Use{Command: &fileuse.Command{Line: a.Line}} }

// Raw gives a command line to the connection's shell. It needs no agent on the host.
func Raw() action.Action {
	traits := action.Traits{Traits: module.Traits{Args: reflect.TypeFor[rawArgs](), Delivery: module.ByMusterIfPinned, OneOff: module.Always}}
	return action.Action{Traits: traits, Run: runRaw}
}

func runRaw(ctx context.Context, t *action.Task) (*value.Dict, error) {
	var a rawArgs
	if err := module.BindKnown(t.Args, &a); err != nil {
		return nil, err
	}
	if len(t.Env) > 0 {
		t.Warnf("raw module does not support the environment keyword")
	}
	if t.Check {
		return module.Result{Skipped: true, Msg: t.Profile.Modules.Wording("", "Task `raw` did not execute due to check_mode")}.Dict(), nil
	}
	if a.Line == "" {
		return nil, errors.New("raw needs a command line")
	}
	if a.Executable != "" {
		a.Line = a.Executable + " -c " + shellwords.Quote(a.Line)
	}
	session, err := t.Session(ctx)
	if err != nil {
		return nil, err
	}
	out, err := session.ExecOnTerminal(ctx, a.Line, nil)
	if err != nil {
		return nil, err
	}
	return resultOf(out), nil
}

func resultOf(out remote.ExecResult) *value.Dict {
	result := module.Result{Changed: true, Data: module.Outcome{RC: out.RC, Stdout: out.Stdout, Stderr: out.Stderr}}.Dict()
	if out.RC != 0 {
		result.Set("failed", value.Bool(true)).Set("msg", value.String("non-zero return code"))
	}
	result = value.Mark(result, value.Unsafe).(*value.Dict)
	action.AddLines(result)
	return result
}
