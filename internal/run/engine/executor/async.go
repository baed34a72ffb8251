package executor

import (
	"context"
	"errors"
	"time"

	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/connect/remote/turn"
	"muster/internal/host/module"
	"muster/internal/run/action"
	"muster/internal/run/event"
)

// firstPoll is how soon a job is first asked about. The wait doubles from there up to the task's `poll`,
// so a short job does not cost a whole interval.
const firstPoll = 20 * time.Millisecond

// runAsJob starts the action as a background job and, unless `poll` is 0, waits for it.
func (it *Item) runAsJob(ctx context.Context, task *action.Task, chosen action.Action, limits timing) (*value.Dict, error) {
	dir, err := task.AsyncDir()
	if err != nil {
		return nil, err
	}
	task.Async = &module.Async{Limit: time.Duration(limits.async) * time.Second, Dir: dir}
	started, err := task.Run(ctx, chosen)
	if err != nil || limits.poll <= 0 || started.Flag("failed") || started.Flag("skipped") {
		return started, err
	}
	job := started.Text("ansible_job_id")
	if job == "" {
		return nil, module.Failf("No job id was returned by the async task")
	}
	result, err := it.awaitJob(ctx, task, job, limits)
	if err == nil {
		it.reporter.emit(event.AsyncPoll{Task: it.Step.Event, Host: it.Host.Name, JobID: job, Finished: true, Failure: result.Flag("failed")})
	}
	return result, err
}

func (it *Item) awaitJob(ctx context.Context, task *action.Task, job string, limits timing) (*value.Dict, error) {
	if err := turn.Of(ctx).Proceed(); err != nil {
		return nil, err
	}
	interval := time.Duration(limits.poll) * time.Second
	deadline, nextReport := time.Now().Add(task.Async.Limit), time.Now().Add(interval)
	for wait := firstPoll; ; wait = min(2*wait, interval) {
		if err := action.Sleep(ctx, min(wait, time.Until(deadline))); err != nil {
			return nil, err
		}
		late := time.Now().After(deadline)
		status, err := task.JobStatus(ctx, job, "status")
		// A job may well restart the host's network or its sshd.
		if _, lost := errors.AsType[*remote.UnreachableError](err); lost && !late {
			continue
		}
		switch {
		case err != nil:
			return nil, err
		case late && (!status.Flag("finished") || status.Has("child_pid")):
			return value.NewDict().Set("failed", value.Bool(true)).Set("async_result", status).
				Set("msg", value.String("async task did not complete within the requested time - "+value.Text(value.Int(limits.async))+"s")), nil
		case status.Flag("finished") || status.Flag("failed"):
			_, err = task.JobStatus(ctx, job, "cleanup")
			return status, err
		case time.Now().After(nextReport):
			nextReport = nextReport.Add(interval)
			it.reporter.emit(event.AsyncPoll{Task: it.Step.Event, Host: it.Host.Name, JobID: job})
		}
	}
}
