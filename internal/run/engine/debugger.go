package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/run/event"
)

// errQuit ends the run as Ctrl-C does.
var errQuit = fmt.Errorf("the debugger was told to quit: %w", context.Canceled)

const debuggerHelp = `p, pprint EXPRESSION       show task, task.args, task_vars, host, result._result, or any part of them
task.args['KEY'] = VALUE   change an argument
task_vars['KEY'] = VALUE   change a variable; follow it with update_task
del task.args['KEY']       remove an argument
u, update_task             take the arguments afresh from the playbook
r, redo                    run the task again
c, continue                go on with this result
q, quit                    end the run`

// debugger is the dialogue about one execution's result.
type debugger struct {
	*execution
	// args and overrides are what the task would run with again.
	args, overrides *value.Dict
	out             io.Writer
}

// debug lets the user look at a result and run the task again, until there is an execution to commit.
func (r *round) debug(x *execution) (*execution, error) {
	for x.abort == nil && x.needsDebugger() {
		x.release()
		d := newDebugger(x)
		if redo, err := d.converse(); !redo {
			return x, err
		}
		x = d.revised()
		if r.executeAll([]*execution{x}); r.ctx.Err() != nil {
			return x, context.Cause(r.ctx)
		}
	}
	return x, nil
}

func (x *execution) needsDebugger() bool {
	enabled := x.Config.EnableTaskDebugger || x.settings.strategy == "debug"
	if !enabled && x.task.Setting(playbook.Debugger) == nil {
		return false
	}
	o := x.outcome
	failed := o.status == event.Failed && !(o.ignored && x.Config.TaskDebuggerIgnoreErrors)
	byDefault := enabled && (failed || o.status == event.Unreachable)
	switch x.keywords(x.Jinja.Evaluator(x.ctx, x.variables()), &x.task.Context).text(playbook.Debugger) {
	case "always":
		return true
	case "never":
		return false
	case "on_failed":
		return byDefault || failed
	case "on_unreachable":
		return byDefault || o.status == event.Unreachable
	case "on_skipped":
		return byDefault || o.status == event.Skipped
	}
	return byDefault
}

func newDebugger(x *execution) *debugger {
	d := &debugger{execution: x, args: x.task.Args.Copy(), overrides: x.overrides.Copy()}
	if x.outcome.args != nil && x.task.Kind == playbook.ActionTask {
		d.args = x.outcome.args.Copy()
	}
	_, d.out = x.Terminal.Streams()
	return d
}

// converse takes commands until one ends the dialogue, and reports whether that was redo.
func (d *debugger) converse() (redo bool, err error) {
	prompt, last := fmt.Sprintf("[%s] %s (debug)> ", d.host.name, d.heading()), ""
	for {
		line, err := d.Terminal.ReadLine(d.ctx, d.Bus.Mask(prompt))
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
			d.args = d.written().Args.Copy()
		case "h", "help", "?":
			d.say(debuggerHelp, nil)
		case "p", "pprint", "print":
			d.say(d.show(strings.TrimSpace(rest)))
		default:
			d.say(d.statement(last))
		}
	}
}

func (d *debugger) heading() string {
	if d.task.InHandlers {
		return "HANDLER: " + d.event.Name
	}
	return "TASK: " + d.event.Name
}

// say writes past the bus, so that nothing the user looks at reaches a log or the history.
func (d *debugger) say(text string, err error) {
	if err != nil {
		text = "***" + err.Error()
	}
	if text != "" {
		fmt.Fprintln(d.out, d.Bus.Mask(text))
	}
}

// written is the task as the playbook has it.
func (d *debugger) written() *playbook.Task {
	if d.unrevised != nil {
		return d.unrevised
	}
	return d.task
}

// revised returns a new execution of the task, with what the user has changed.
func (d *debugger) revised() *execution {
	task, again := *d.written(), *d.round
	task.Args, again.task = d.args, &task
	return &execution{round: &again, host: d.host, standsFor: d.standsFor, once: d.once, overrides: d.overrides, unrevised: d.written()}
}
