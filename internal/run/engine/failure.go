package engine

import (
	"slices"
	"time"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/fate"
	"muster/internal/run/engine/runonce"
	"muster/internal/run/event"
)

// countFailure records a failure that is not ignored, and sends the host towards the nearest rescue or always section.
func (c *committer) countFailure(r *round, h *host, x *executor.Execution) {
	if r.frame.onFailure == fate.Rescue {
		h.stats.Rescued++
		h.vars.Set("ansible_failed_task", x.Describe(c.ctx))
		h.vars.Set("ansible_failed_result", x.Registered)
	} else {
		h.stats.Failed++
	}
	c.roster.set(h, h.fate.Fail(r.frame.onFailure))
	for _, other := range x.StandsFor {
		if other := c.roster.fleet.host(other.Name); other != h {
			c.roster.set(other, other.fate.FailWithRunOnce())
		}
	}
}

// spreadFailure applies any_errors_fatal and max_fail_percentage, which is negative for no limit, once every host has its result.
func (c *committer) spreadFailure(r *round, executions []*executor.Execution, maxFailPercentage float64) {
	members := c.roster.members
	if r.failsTogether(executions) {
		statuses := map[*vars.Host]event.Status{}
		for _, x := range executions {
			statuses[x.Host] = x.Outcome.Status
		}
		c.roster.setEach(those(members, func(h *host) bool {
			return statuses[h.vars] != event.Failed && (!h.fate.Unreachable() || statuses[h.vars] == event.Unreachable)
		}), fate.State.FailFatally)
	}
	if maxFailPercentage < 0 {
		return
	}
	if lost := those(members, func(h *host) bool { return h.fate.Lost() }); float64(len(lost))/float64(len(members)) > maxFailPercentage/100 {
		c.roster.stopRun(c.env.Bus)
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
func (c *committer) refuse(r *round, refused *runonce.RefusedError) {
	data := value.NewDict().Set("failed", value.Bool(true)).Set("changed", value.Bool(false)).
		Set("msg", value.String("The run_once task has variants, and --run-once=strict does not let it run."))
	c.env.Bus.Emit(event.Error{Err: refused.Err})
	for _, h := range refused.Hosts {
		c.roster.fleet.host(h.Name).stats.Failed++
		c.env.Bus.Emit(event.Result{Task: r.step.Event, Host: h.Name, Status: event.Failed, Data: data, Started: time.Now()})
	}
	c.roster.stopRun(c.env.Bus)
}

// failInclude fails the hosts whose file or role does not exist. ignore_errors does not cover that,
// and a rescue section only lets the host finish the play.
func (c *committer) failInclude(r *round, inc *include, err error) {
	first := inc.requests[0].outcome
	data := first.Data.Copy().Set("failed", value.Bool(true)).Set("reason", value.String(err.Error()))
	data.Delete("include_args")
	for _, request := range inc.requests {
		h := request.host
		h.stats.Failed++
		request.execution.Outcome.Status = event.Failed
		c.roster.set(h, h.fate.Fail(fate.Nothing))
		c.env.Bus.Emit(event.Result{Task: r.step.Event, Host: h.name, Status: event.Failed, NoLog: first.NoLog, Data: data, Err: err, Started: time.Now()})
	}
}
