package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"muster/internal/base/value"
	"muster/internal/connect/remote/turn"
	"muster/internal/host/module"
	"muster/internal/project/playbook"
	"muster/internal/run/action"
	"muster/internal/run/engine/keyword"
	"muster/internal/run/event"
)

const (
	defaultRetries = 3
	defaultDelay   = 5
)

// timing is how often, and for how long, a task's action may run.
type timing struct {
	retries, timeout, async, poll int
	delay                         float64
}

func (it *Item) timing() (timing, error) {
	t, k := it.Task, it.Keywords()
	retries := 0
	if len(t.Until) > 0 {
		retries = defaultRetries
	}
	limits := timing{
		retries: max(0, keyword.IntOr(k.Own("retries", "int", t.Retries), retries)),
		delay:   keyword.FloatOr(k.Own("delay", "float", t.Delay), defaultDelay),
		timeout: k.Number(playbook.Timeout, it.Env.Config.TaskTimeout),
		async:   keyword.IntOr(k.Own("async", "int", t.Async), 0),
		poll:    keyword.IntOr(k.Own("poll", "int", t.Poll), it.Env.Config.PollInterval),
	}
	if limits.delay < 0 {
		limits.delay = 1
	}
	return limits, k.Err
}

// attempts runs the action until the task's `until` holds, or its retries run out.
func (it *Item) attempts(task *action.Task, chosen action.Action) error {
	limits, err := it.timing()
	if err != nil {
		return err
	}
	o := &it.Outcome
	it.attempted = true
	if err := it.takePlaceOnDelegate(task, chosen); err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		err := it.attempt(task, chosen, limits)
		it.memory.attempted(it, err)
		if it.noteEffect(task, chosen); err != nil || o.final {
			return err
		}
		if limits.retries > 0 {
			o.Data.Set("attempts", value.Int(attempt))
		}
		done, err := it.judge(limits.retries > 0)
		if len(o.Notify) > 0 && o.Changed() && !o.Data.Flag("failed") {
			it.Step.OnNotify(it.Host, o.Notify)
		}
		if done || err != nil {
			return err
		}
		if attempt > limits.retries {
			o.onlyOutOfRetries = !o.Data.Flag("failed")
			o.Data.Set("attempts", value.Int(limits.retries)).Set("failed", value.Bool(true))
			return nil
		}
		it.memory.waits(it)
		if err := turn.Of(it.Ctx).Proceed(); err != nil {
			return err
		}
		retry := it.reporter.result(o)
		retry.Data = o.Data.Copy().Set("retries", value.Int(limits.retries+1))
		it.reporter.emit(event.Retry{Result: retry, Left: limits.retries + 1 - attempt})
		if err := it.Env.wait(it.Ctx, limits.delay); err != nil {
			return err
		}
		// The next attempt may look at this one's result.
		task.Eval = it.withResult()
	}
}

// AttemptOnce runs the action and judges its result, whatever retries and time limits the task has.
func (it *Item) AttemptOnce(task *action.Task, chosen action.Action) error {
	it.attempted = true
	err := it.attempt(task, chosen, timing{})
	if err == nil && !it.Outcome.final {
		_, err = it.judge(false)
	}
	return err
}

// prepareInTime holds the rendering of the arguments to the task's timeout too, since a plugin in them may hang.
// It returns no task when the time ran out.
func (it *Item) prepareInTime() (*action.Task, action.Action, error) {
	timeout := it.Keywords().Number(playbook.Timeout, it.Env.Config.TaskTimeout)
	if timeout <= 0 {
		return it.Prepare()
	}
	ctx, cancel := turn.WithTimeout(it.Ctx, time.Duration(timeout)*time.Second)
	defer cancel()
	it.marks |= it.Eval.Touched()
	it.Eval = it.Env.Jinja.Evaluator(ctx, it.Eval.Scope())
	task, chosen, err := it.Prepare()
	it.marks |= it.Eval.Touched()
	it.Eval = it.Env.Jinja.Evaluator(it.Ctx, it.Eval.Scope())
	if err != nil && ctx.Err() != nil && it.Ctx.Err() == nil {
		return nil, chosen, it.timedOut(timeout)
	}
	return task, chosen, err
}

// attempt runs the action once. A failure that the action reports is a result, which `until` and failed_when may judge.
func (it *Item) attempt(task *action.Task, chosen action.Action, limits timing) error {
	ctx := it.Ctx
	if limits.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = turn.WithTimeout(ctx, time.Duration(limits.timeout)*time.Second)
		defer cancel()
		task.Eval = it.Env.Jinja.Evaluator(ctx, task.Eval.Scope())
	}
	var result *value.Dict
	var err error
	if limits.async > 0 {
		result, err = it.runAsJob(ctx, task, chosen, limits)
	} else {
		result, err = task.Run(ctx, chosen)
	}
	it.marks |= task.Eval.Touched()
	_, failure := errors.AsType[*module.Failure](err)
	_, inArguments := errors.AsType[*module.ArgError](err)
	_, refused := errors.AsType[action.Refusal](err)
	switch {
	case ctx.Err() != nil && it.Ctx.Err() == nil:
		return it.timedOut(limits.timeout)
	case (failure || inArguments) && !refused:
		it.Outcome.takeError(err, it.Task.Pos, it.Env.Profile)
	case err != nil:
		return err
	default:
		it.Outcome.TakeResult(result)
	}
	data := it.Outcome.Data
	if (task.ModuleFailed || inArguments) && data.Flag("failed") {
		it.Outcome.noteException(it.Env.Profile)
	}
	if !data.Has("failed") && !data.Flag("unreachable") && !it.Outcome.final {
		data.Set("failed", value.Bool(data.Text("rc") != "" && data.Text("rc") != "0"))
	}
	if !data.Has("changed") {
		data.Set("changed", value.Bool(false))
	}
	if it.Env.Compares {
		it.Outcome.takeReport(task, chosen)
	}
	return nil
}

func (it *Item) timedOut(seconds int) error {
	msg := fmt.Sprintf("Task failed: Timed out after %d second(s).", seconds)
	if it.Env.Profile.OlderTaskWording {
		msg = fmt.Sprintf("The %s action failed to execute in the expected time frame (%d) and was terminated", it.Task.Action.S, seconds)
	}
	return module.Failf("%s", msg).Set("timedout", map[string]int{"period": seconds})
}

// judge applies changed_when and failed_when, and reports whether the task is done.
func (it *Item) judge(retrying bool) (bool, error) {
	t, o := it.Task, &it.Outcome
	if len(t.ChangedWhen)+len(t.FailedWhen) == 0 && !retrying || o.Data.Flag("unreachable") {
		return true, nil
	}
	eval := it.withResult()
	defer func() { it.marks |= eval.Touched() }()
	for _, rule := range []struct {
		key        string
		conditions []value.Value
	}{{"changed", t.ChangedWhen}, {"failed", t.FailedWhen}} {
		if len(rule.conditions) == 0 || o.Data.Has("skipped") {
			continue
		}
		verdict, _, err := keyword.Holds(eval, rule.conditions)
		if err != nil {
			o.Err = err
			o.Data.Set("failed", value.Bool(true)).Set(rule.key+"_when_result", value.String(err.Error()))
			break
		}
		if rule.key == "failed" {
			o.overrule(verdict, it.Env.Profile)
		} else {
			o.Data.Set("changed", value.Bool(verdict))
			o.verdict("changed_when_result", verdict)
		}
	}
	if !o.Data.Flag("failed") {
		o.Err = nil
	}
	if !retrying || len(t.Until) == 0 {
		return !retrying || !o.Data.Flag("failed"), nil
	}
	done, _, err := keyword.Holds(eval, t.Until)
	return done, err
}

// takePlaceOnDelegate waits until the machine that acts for the host has room for another task.
func (it *Item) takePlaceOnDelegate(task *action.Task, chosen action.Action) error {
	machine := ""
	if task.DelegateTo != "" && !chosen.Local {
		// Settings that cannot be resolved are the action's to report.
		machine = task.DelegateTo
		if target, err := it.Target(); err == nil {
			machine = fmt.Sprint(cmp.Or(target.Host, "localhost"), " ", target.Port)
		}
	}
	return turn.Of(it.Ctx).Delegate(it.Ctx, machine, func() {
		if it.ticket != nil {
			it.ticket.line.flush()
		}
	})
}
