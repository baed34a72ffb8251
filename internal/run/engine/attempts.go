package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"muster/internal/base/value"
	"muster/internal/connect/remote/turn"
	"muster/internal/host/module"
	"muster/internal/project/playbook"
	"muster/internal/run/action"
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

func (it *item) timing() (timing, error) {
	t, k := it.task, it.keywords(it.eval, &it.task.Context)
	retries := 0
	if len(t.Until) > 0 {
		retries = defaultRetries
	}
	limits := timing{
		retries: max(0, intOr(k.own("retries", "int", t.Retries), retries)),
		delay:   floatOr(k.own("delay", "float", t.Delay), defaultDelay),
		timeout: k.number(playbook.Timeout, it.Config.TaskTimeout),
		async:   intOr(k.own("async", "int", t.Async), 0),
		poll:    intOr(k.own("poll", "int", t.Poll), it.Config.PollInterval),
	}
	if limits.delay < 0 {
		limits.delay = 1
	}
	return limits, k.err
}

// attempts runs the action until the task's `until` holds, or its retries run out.
func (it *item) attempts(task *action.Task, chosen action.Action) error {
	limits, err := it.timing()
	if err != nil {
		return err
	}
	o := &it.outcome
	it.attempted = true
	if err := it.takePlaceOnDelegate(task, chosen); err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		if err := it.attempt(task, chosen, limits); err != nil {
			return err
		}
		if limits.retries > 0 {
			o.data.Set("attempts", value.Int(attempt))
		}
		done, err := it.judge(limits.retries > 0)
		if len(o.notify) > 0 && o.changed() && !o.data.Flag("failed") {
			it.work.notify(it.host, o.notify)
		}
		if done || err != nil {
			return err
		}
		if attempt > limits.retries {
			o.data.Set("attempts", value.Int(limits.retries)).Set("failed", value.Bool(true))
			return nil
		}
		if err := turn.Of(it.ctx).Proceed(); err != nil {
			return err
		}
		retry := it.report(o)
		retry.Data = o.data.Copy().Set("retries", value.Int(limits.retries+1))
		it.emit(event.Retry{Result: retry, Left: limits.retries + 1 - attempt})
		if err := action.Sleep(it.ctx, action.Seconds(limits.delay)); err != nil {
			return err
		}
		// The next attempt may look at this one's result.
		task.Eval = it.withResult()
	}
}

// prepareInTime holds the rendering of the arguments to the task's timeout too, since a plugin in them may hang.
// It returns no task when the time ran out.
func (it *item) prepareInTime() (*action.Task, action.Action, error) {
	timeout := it.keywords(it.eval, &it.task.Context).number(playbook.Timeout, it.Config.TaskTimeout)
	if timeout <= 0 {
		return it.prepare()
	}
	ctx, cancel := turn.WithTimeout(it.ctx, time.Duration(timeout)*time.Second)
	defer cancel()
	it.marks |= it.eval.Touched()
	it.eval = it.Jinja.Evaluator(ctx, it.eval.Scope())
	task, chosen, err := it.prepare()
	it.marks |= it.eval.Touched()
	it.eval = it.Jinja.Evaluator(it.ctx, it.eval.Scope())
	if err != nil && ctx.Err() != nil && it.ctx.Err() == nil {
		return nil, chosen, it.timedOut(timeout)
	}
	return task, chosen, err
}

// attempt runs the action once. A failure that the action reports is a result, which `until` and failed_when may judge.
func (it *item) attempt(task *action.Task, chosen action.Action, limits timing) error {
	ctx := it.ctx
	if limits.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = turn.WithTimeout(ctx, time.Duration(limits.timeout)*time.Second)
		defer cancel()
		task.Eval = it.Jinja.Evaluator(ctx, task.Eval.Scope())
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
	switch {
	case ctx.Err() != nil && it.ctx.Err() == nil:
		return it.timedOut(limits.timeout)
	case failure || inArguments:
		it.outcome.takeError(err, it.task.Pos, it.Profile.OlderTaskWording)
	case err != nil:
		return err
	default:
		it.outcome.takeResult(result)
	}
	data := it.outcome.data
	if !data.Has("failed") && !data.Flag("unreachable") {
		data.Set("failed", value.Bool(data.Text("rc") != "" && data.Text("rc") != "0"))
	}
	if !data.Has("changed") {
		data.Set("changed", value.Bool(false))
	}
	return nil
}

func (it *item) timedOut(seconds int) error {
	msg := fmt.Sprintf("Task failed: Timed out after %d second(s).", seconds)
	if it.Profile.OlderTaskWording {
		msg = fmt.Sprintf("The %s action failed to execute in the expected time frame (%d) and was terminated", it.task.Action.S, seconds)
	}
	return module.Failf("%s", msg).Set("timedout", map[string]int{"period": seconds})
}

// judge applies changed_when and failed_when, and reports whether the task is done.
func (it *item) judge(retrying bool) (bool, error) {
	t, o := it.task, &it.outcome
	if len(t.ChangedWhen)+len(t.FailedWhen) == 0 && !retrying || o.data.Flag("unreachable") {
		return true, nil
	}
	eval := it.withResult()
	defer func() { it.marks |= eval.Touched() }()
	for _, rule := range []struct {
		key        string
		conditions []value.Value
	}{{"changed", t.ChangedWhen}, {"failed", t.FailedWhen}} {
		if len(rule.conditions) == 0 || o.data.Has("skipped") {
			continue
		}
		verdict, _, err := holds(eval, rule.conditions)
		if err != nil {
			o.err = err
			o.data.Set("failed", value.Bool(true)).Set(rule.key+"_when_result", value.String(err.Error()))
			break
		}
		if o.data.Set(rule.key, value.Bool(verdict)); rule.key == "failed" {
			o.data.Set("failed_when_result", value.Bool(verdict))
		}
	}
	if !o.data.Flag("failed") {
		o.err = nil
	}
	if !retrying || len(t.Until) == 0 {
		return !retrying || !o.data.Flag("failed"), nil
	}
	done, _, err := holds(eval, t.Until)
	return done, err
}
