package engine

import (
	"slices"
	"time"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/runonce"
	"muster/internal/run/event"
)

// countFailure records a failure that is not ignored, and sends the host towards the nearest rescue or always section.
func (c *committer) countFailure(h *host, x *executor.Execution) {
	rescued := h.at.cursor.Guarded(!c.env.Profile.HandlersFailPastRescue)
	c.roster.fail(h)
	for _, other := range x.StandsFor {
		if other := c.roster.fleet.host(other.Name); other != h {
			c.roster.fail(other)
		}
	}
	if h.at.cursor.Failed() && c.next(h) == nil {
		c.roster.change(h, func(s *standing) { s.failed = true })
	}
	if !rescued {
		h.stats.Failed++
		return
	}
	h.stats.Rescued++
	c.roster.change(h, func(s *standing) { s.strikes-- })
	h.vars.Set("ansible_failed_task", x.Describe(c.ctx))
	h.vars.Set("ansible_failed_result", x.Outcome.Data)
}

// spreadFailure applies any_errors_fatal and max_fail_percentage, once every host has its result.
func (w *walker) spreadFailure(r *round, executions []*executor.Execution) {
	if r.failsTogether(executions) {
		w.loseOthers(r.left, executions)
	}
	w.limitFailures(r.left, executions)
}

// limitFailures applies max_fail_percentage. It does so after every task, so hosts that are on their way through
// rescue and always sections are failed again there.
func (w *walker) limitFailures(left []*host, executions []*executor.Execution) {
	limit := w.batch.settings.maxFailPercentage
	if limit < 0 || w.batch.independent || float64(w.roster.countLost())/float64(len(w.roster.members)) <= limit/100 {
		return
	}
	w.loseOthers(left, executions)
	w.batch.overLimit = true
	w.env.Bus.Emit(event.NoHostsRemaining{})
}

// loseOthers fails the hosts but for those whose own result is a failure, even an ignored one.
func (w *walker) loseOthers(hosts []*host, executions []*executor.Execution) {
	failed := map[*vars.Host]bool{}
	for _, x := range executions {
		failed[x.Host] = x.Outcome.Status == event.Failed
	}
	for _, h := range hosts {
		if !failed[h.vars] {
			w.roster.lose(h)
		}
	}
}

// failsTogether reports whether a host's failure, or its loss, fails the others. A run_once task's does,
// but for a later variant, which Ansible would not have run.
func (r *round) failsTogether(executions []*executor.Execution) bool {
	together := r.anyErrorsFatal || r.step.Action.Once
	return (together || r.runOnce) && !r.step.Task.Says(playbook.IgnoreErrors, false) && slices.ContainsFunc(executions, func(x *executor.Execution) bool {
		failed := x.Outcome.Status == event.Failed || x.Outcome.Status == event.Unreachable
		return failed && (together || x == executions[0] || x.Outcome.LacksOwnFile())
	})
}

// refuse fails the hosts of a run_once task without running it, and stops the run.
func (w *walker) refuse(r *round, refused *runonce.RefusedError) {
	data := value.NewDict().Set("failed", value.Bool(true)).Set("changed", value.Bool(false)).
		Set("msg", value.String("The run_once task has variants, and --run-once=strict does not let it run."))
	w.env.Bus.Emit(event.Error{Err: refused.Err})
	for _, h := range refused.Hosts {
		w.roster.fleet.host(h.Name).stats.Failed++
		w.env.Bus.Emit(event.Result{Task: r.step.Event, Host: h.Name, Status: event.Failed, Data: data, Started: time.Now()})
	}
	for _, h := range those(r.left, func(h *host) bool { return !h.at.cursor.Ended() }) {
		w.roster.lose(h)
	}
	w.batch.overLimit, w.batch.abandoned, w.roster.fleet.stopped = true, true, true
	w.env.Bus.Emit(event.NoHostsRemaining{})
}

// failInclude gives the hosts whose file or role does not exist a failure, which ignore_errors does not cover.
func (c *committer) failInclude(r *round, inc *include, err error) {
	first := inc.requests[0].outcome
	data := first.Data.Copy().Set("failed", value.Bool(true)).Set("reason", value.String(err.Error()))
	data.Delete("include_args")
	// The result of a loop is not shown.
	loop := r.step.Task.Loop != nil && !first.NoLog
	if loop {
		c.env.Bus.Emit(event.Error{Err: err})
	}
	for _, request := range inc.requests {
		h := request.host
		h.stats.Failed++
		request.execution.Outcome.Status = event.Failed
		c.env.Bus.Emit(event.Result{Task: r.step.Event, Host: h.name, Status: event.Failed, NoLog: first.NoLog, Loop: loop, Data: data, Err: err, Started: time.Now()})
	}
}
