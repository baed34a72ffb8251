// Package debugger is the dialogue that lets the user look at a task's result, change the task and run it again.
package debugger

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/run/engine/executor"
	"muster/internal/run/event"
)

// errQuit ends the run as Ctrl-C does.
var errQuit = fmt.Errorf("the debugger was told to quit: %w", context.Canceled)

const help = `p, pprint EXPRESSION       show task, task.args, task_vars, host, result._result, or any part of them
task.args['KEY'] = VALUE   change an argument
task_vars['KEY'] = VALUE   change a variable; follow it with update_task
del task.args['KEY']       remove an argument
u, update_task             take the arguments afresh from the playbook
r, redo                    run the task again
c, continue                go on with this result
q, quit                    end the run`

// debugger is the dialogue about one execution's result.
type debugger struct {
	ctx context.Context
	env *executor.Env
	x   *executor.Execution
	// args and overrides are what the task would run with again.
	args, overrides *value.Dict
	out             io.Writer
}

// Stops reports whether the debugger stops at a result. byStrategy says that the play's strategy is debug.
func Stops(ctx context.Context, x *executor.Execution, byStrategy bool) bool {
	env, t, o := x.Env, x.Step.Task, x.Outcome
	enabled := env.Config.EnableTaskDebugger || byStrategy
	if x.Abort != nil || env.Source.Assumes() || !enabled && t.Setting(playbook.Debugger) == nil {
		return false
	}
	failed := o.Status == event.Failed && !(o.Ignored && env.Config.TaskDebuggerIgnoreErrors)
	byDefault := enabled && (failed || o.Status == event.Unreachable)
	switch env.Keywords(env.Jinja.Evaluator(ctx, x.Variables()), &t.Context).Text(playbook.Debugger) {
	case "always":
		return true
	case "never":
		return false
	case "on_failed":
		return byDefault || failed
	case "on_unreachable":
		return byDefault || o.Status == event.Unreachable
	case "on_skipped":
		return byDefault || o.Status == event.Skipped
	}
	return byDefault
}

// Converse returns the execution to run in place of x, or nil if the user goes on with its result.
func Converse(ctx context.Context, x *executor.Execution) (*executor.Execution, error) {
	d := &debugger{ctx: ctx, env: x.Env, x: x, args: x.Task().Args.Copy(), overrides: x.Overrides.Copy()}
	if x.Outcome.Args != nil && x.Step.Task.Kind == playbook.ActionTask {
		d.args = x.Outcome.Args.Copy()
	}
	_, d.out = x.Env.Terminal.Streams()
	if redo, err := d.converse(); !redo {
		return nil, err
	}
	return &executor.Execution{Env: x.Env, Step: x.Step, Host: x.Host, StandsFor: x.StandsFor, Once: x.Once, Args: d.args, Overrides: d.overrides}, nil
}

// converse takes commands until one ends the dialogue, and reports whether that was redo.
func (d *debugger) converse() (redo bool, err error) {
	prompt, last := fmt.Sprintf("[%s] %s (debug)> ", d.x.Host.Name, d.heading()), ""
	for {
		line, err := d.env.Terminal.ReadLine(d.ctx, d.env.Bus.Mask(prompt))
		if errors.Is(err, io.EOF) {
			return false, errQuit
		} else if err != nil {
			return false, err
		}
		if line = strings.TrimSpace(line); line != "" {
			last = line
		}
		switch command, rest, _ := strings.Cut(last, " "); command {
		case "":
		case "r", "redo":
			return true, nil
		case "c", "continue":
			return false, nil
		case "q", "quit":
			return false, errQuit
		case "u", "update_task":
			d.args = d.x.Step.Task.Args.Copy()
		case "h", "help", "?":
			d.say(help, nil)
		case "p", "pprint", "print":
			d.say(d.show(strings.TrimSpace(rest)))
		default:
			d.say(d.statement(last))
		}
	}
}

func (d *debugger) heading() string {
	if d.x.Step.Task.InHandlers {
		return "HANDLER: " + d.x.Step.Event.Name
	}
	return "TASK: " + d.x.Step.Event.Name
}

// say writes past the bus, so that nothing the user looks at reaches a log or the history.
func (d *debugger) say(text string, err error) {
	if err != nil {
		text = "***" + err.Error()
	}
	if text != "" {
		fmt.Fprintln(d.out, d.env.Bus.Mask(text))
	}
}
