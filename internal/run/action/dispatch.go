package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/module"
	"muster/internal/project/content"
	"muster/internal/run/event"
)

// Choose returns the action that serves a resolved name: a native one, a plugin, or the plain module call.
func (s *Services) Choose(found content.Action) Action {
	_, hasModule := s.Modules[found.Name]
	traits := s.TraitsOf(found)
	switch {
	case s.hasNativeAction(found):
		native := s.Actions[found.Name]
		native.Traits = traits
		return native
	case s.isActionPlugin(found):
		return Action{Run: runPlugin, Traits: traits, Async: true, Once: s.Content.BypassesHostLoop(found)}
	}
	return Action{Run: runPlainModule, Traits: traits, Async: true, OnlyCalls: true, OneCall: hasModule && !found.Local && !traits.ReturnsFacts}
}

// hasNativeAction holds even when library/ takes the place of the builtin module, which leaves its action.
func (s *Services) hasNativeAction(found content.Action) bool {
	_, ok := s.Actions[found.Name]
	return ok && (!found.Local || found.ActionPath == "" || s.Content.IsCorePath(found.ActionPath))
}

func (s *Services) isActionPlugin(found content.Action) bool {
	return found.ActionPath != "" && (found.Local || s.Modules[found.Name] == nil)
}

func (s *Services) moduleNeedsPython(found content.Action) (reason string) {
	switch {
	case found.Local && found.ModulePath != "" && !s.Content.IsCorePath(found.ModulePath):
		return "it is a module from library/"
	case s.Modules[found.Name] == nil:
		return "it has no native version"
	case s.ForcePython && (found.ModulePath != "" || s.Content.Core() == nil):
		return "--modules=python is set"
	}
	return ""
}

// NeedsPython says why a task cannot run natively, or returns "". A native module may still decline a case.
func (s *Services) NeedsPython(found content.Action) (reason string) {
	switch {
	case s.hasNativeAction(found) && !s.Actions[found.Name].Wraps:
		return ""
	case s.isActionPlugin(found):
		return actionPluginReason
	}
	return s.moduleNeedsPython(found)
}

const actionPluginReason = "it is an action plugin"

// Run runs the chosen action. When its native module declines and only Ansible's own action can carry
// the content to the Python module, the task starts over there.
func (t *Task) Run(ctx context.Context, chosen Action) (*value.Dict, error) {
	if t.Async != nil && !chosen.Async {
		return nil, module.Failf("This action (%s) does not support async.", t.CalledAs)
	}
	if !chosen.Local && !chosen.Once {
		if needed := t.neededPlugin(); needed != nil {
			return t.runOverPlugin(ctx, needed)
		}
	}
	args := t.Args
	t.Args = args.Copy()
	result, err := chosen.Run(ctx, t)
	if t.Args = args; errors.Is(err, errNeedsPythonAction) {
		return runPlugin(ctx, t)
	}
	if failure, ok := errors.AsType[*remote.BecomeError](err); ok && failure.Refused {
		return nil, t.becomeFailure(failure)
	}
	return result, err
}

// becomeFailure is to Ansible a module that printed no result, which failed_when and `until` may judge.
func (t *Task) becomeFailure(failure *remote.BecomeError) error {
	if target, _ := t.Target(); target.IsLocal() && !t.Profile.LocalBecomeFailureIsResult {
		return failure
	}
	return module.Failf("%w", failure).With(map[string]any{"rc": failure.Status, "module_stdout": "", "module_stderr": failure.Msg})
}

var errNeedsPythonAction = errors.New("the task needs its Python action")

func runPlainModule(ctx context.Context, t *Task) (*value.Dict, error) {
	return t.RunModule(ctx, Call{Args: t.Args, Async: t.Async, Inputs: t.Supplied})
}

// RunOriginal runs a task that has no native module as it would run without its native action.
func (t *Task) RunOriginal(ctx context.Context) (*value.Dict, error) {
	if t.isActionPlugin(t.Action) {
		return runPlugin(ctx, t)
	}
	return runPlainModule(ctx, t)
}

func runPlugin(ctx context.Context, t *Task) (*value.Dict, error) {
	t.UsedPython = cmp.Or(t.UsedPython, actionPluginReason)
	t.usesCode(t.Action, t.Action.ActionPath)
	if !t.hasNativeAction(t.Action) {
		t.usesSource()
	}
	return t.Python.RunAction(ctx, t, t.Action)
}

// Call is one module call that an action makes.
type Call struct {
	// Module is resolved as a task's is, so a short name lets library/ shadow it. Empty means the task's own.
	Module string
	Args   *value.Dict
	// Inputs and Outputs are for the native module. A call with Inputs that needs Python returns an error
	// which the action must pass on, having changed nothing: the task then runs through Ansible's own action.
	Inputs  map[string]module.Input
	Outputs map[string]io.Writer
	Async   *module.Async
	// NoCheck runs the module for real even in check mode, as a probe that changes nothing may.
	NoCheck bool
}

// RunModule runs a module on the host that acts. A module that fails gives a result, not an error.
func (t *Task) RunModule(ctx context.Context, call Call) (*value.Dict, error) {
	found, calledAs, err := t.resolve(call.Module)
	if err != nil {
		return nil, err
	}
	req := &module.Request{
		Module: found.Name, CalledAs: calledAs, Args: call.Args, Env: t.Env,
		Check: t.Check && !call.NoCheck, Diff: t.Diff, NoLog: t.NoLog, Verbosity: t.Verbosity, Compat: t.Profile.Modules,
		Inputs: call.Inputs, Outputs: call.Outputs, Async: call.Async, HasOriginal: found.ModulePath != "",
		SpecialFS: strings.Join(t.Config.SELinuxSpecialFS, ",") + ",", // an empty setting is not the default
	}
	traits := t.TraitsOf(found)
	ansibleName := t.nameInAnsible(found, calledAs, call.Module != "" || traits.RunsCommand)
	if req.Log, err = t.HostLog(ansibleName, call.Args); err != nil {
		return nil, err
	}
	if traits.UsesInterpreter || traits.Downloads {
		interpreter, _, err := t.ActingVariable("ansible_python_interpreter")
		if err != nil {
			return nil, err
		}
		req.Python, _ = value.AsString(interpreter)
		req.Python = cmp.Or(req.Python, t.Config.InterpreterPython)
	}
	if t.Stream && !t.NoLog && call.Outputs == nil && call.Async == nil && traits.RunsCommand {
		req.Outputs = map[string]io.Writer{"stdout": liveOutput{t, event.Stdout}, "stderr": liveOutput{t, event.Stderr}}
	}
	result, reason, err := t.runWithDepot(ctx, found, req, traits.Traits)
	if reason != "" {
		req.CalledAs = ansibleName
		result, err = t.runPython(ctx, found, req, reason)
	}
	if err != nil {
		return nil, err
	}
	t.ModuleFailed = result.Flag("failed")
	return t.cleanResult(result), nil
}

func (t *Task) resolve(name string) (content.Action, string, error) {
	if name == "" {
		return t.Action, t.CalledAs, nil
	}
	found, ok, err := t.Content.ResolveAction(name, nil)
	if err == nil && !ok {
		err = fmt.Errorf("the module %s was not found in configured module paths", name)
	}
	return found, name, err
}

// runNative returns the result, or else the reason that Python is needed.
func (t *Task) runNative(ctx context.Context, found content.Action, req *module.Request) (*value.Dict, string, error) {
	if reason := t.moduleNeedsPython(found); reason != "" {
		return nil, reason, nil
	}
	if err := t.Modules[found.Name].CheckNames(req.CalledAs, req.Args); err != nil {
		return nil, "", t.locate(err)
	}
	response, err := t.Send(ctx, req)
	if noAgent, ok := errors.AsType[*remote.NoAgentError](err); ok {
		return nil, noAgent.Error(), nil
	}
	if err != nil {
		return nil, "", err
	}
	return response.Result, response.Declined, nil
}

func (t *Task) runPython(ctx context.Context, found content.Action, req *module.Request, reason string) (*value.Dict, error) {
	t.UsedPython = cmp.Or(t.UsedPython, reason)
	if len(req.Inputs) > 0 {
		return nil, errNeedsPythonAction
	}
	t.usesCode(found, found.ModulePath)
	return t.Python.RunModule(ctx, t, found, req)
}

// locate points an error in the arguments at the line of the option.
func (t *Task) locate(err error) error {
	fault, ok := errors.AsType[*module.ArgError](err)
	if !ok {
		return err
	}
	return &diag.Error{
		Pos:  t.Args.KeyPos(fault.Option).Or(t.Event.Pos),
		Help: diag.DidYouMean(fault.Option, fault.Supported),
		Err:  err,
	}
}
