package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"muster/internal/diag"
	"muster/internal/event"
	"muster/internal/value"
)

// What to do about a run_once task that has variants.
const (
	RunOnceWarn       = "warn"
	RunOncePerVariant = "per-variant"
	RunOnceStrict     = "strict"
)

const perVariantRemedy = "Run with --run-once=per-variant, or set muster_run_once: per-variant on the task, to run it once for each variant."

// assignOnce picks the host that runs a run_once task for all, or one for each variant.
func (r *round) assignOnce(hosts []*host) ([]*execution, error) {
	reachable := those(r.members, func(h *host) bool { return !h.unreachable })
	once := []*execution{{round: r, host: hosts[0], standsFor: reachable}}
	mode, err := r.runOnceMode(hosts[0])
	if err != nil || len(hosts) == 1 || mode == RunOnceWarn && r.warnedOfVariants[r.task.Pos.String()] {
		return once, err
	}
	variants, err := r.variants(hosts)
	if err != nil || len(variants) < 2 {
		return once, err
	}
	problem := "This run_once task has " + r.describeVariants(variants)
	if r.rehearsal != nil {
		r.rehearsal.Visitor.Variants(r.event, mode, r.describeVariants(variants))
		if mode == RunOnceStrict {
			return once, nil
		}
	}
	switch mode {
	case RunOncePerVariant:
		return r.assignVariants(variants, reachable), nil
	case RunOnceStrict:
		r.refuse(hosts, diag.Errorf(r.task.Pos, "%s", problem).WithHelp(perVariantRemedy))
		return nil, nil
	}
	r.warnedOfVariants[r.task.Pos.String()] = true
	r.Bus.Warn(diag.Warning{Pos: r.task.Pos, Msg: problem, Help: "Every host gets the result of " + hosts[0].name + ". " + perVariantRemedy})
	return once, nil
}

func (r *round) runOnceMode(first *host) (string, error) {
	eval, err := r.evaluator(r.task, first)
	if err != nil {
		return "", err
	}
	chosen, found, err := eval.Variable("muster_run_once")
	if err != nil || !found {
		return r.Config.RunOnce, err
	}
	mode := value.Text(chosen)
	if !slices.Contains([]string{RunOnceWarn, RunOncePerVariant, RunOnceStrict}, mode) {
		return "", diag.Errorf(value.PosOf(chosen).Or(r.task.Pos), "muster_run_once cannot be %s", value.Repr(chosen)).
			WithHelp("Use warn, per-variant or strict.")
	}
	return mode, nil
}

// assignVariants gives each variant to its first host. A host that has not reached the task goes with the first variant.
func (r *round) assignVariants(variants []*variant, reachable []*host) []*execution {
	var executions []*execution
	elsewhere := map[*host]bool{}
	for i, v := range variants {
		executions = append(executions, &execution{round: r, host: v.hosts[0], standsFor: v.hosts})
		for _, h := range v.hosts {
			elsewhere[h] = i > 0
		}
	}
	executions[0].standsFor = those(reachable, func(h *host) bool { return !elsewhere[h] })
	return executions
}

// refuse fails the hosts without running the task, and stops the run.
func (r *round) refuse(hosts []*host, err error) {
	data := value.NewDict().Set("failed", value.Bool(true)).Set("changed", value.Bool(false)).
		Set("msg", value.String("The run_once task has variants, and --run-once=strict does not let it run."))
	r.Bus.Emit(event.Error{Err: err})
	for _, h := range hosts {
		h.stats.Failed++
		r.Bus.Emit(event.Result{Task: r.event, Host: h.name, Status: event.Failed, Data: data, Started: time.Now()})
	}
	r.stopRun()
}

const (
	shownHosts    = 10
	shownVariants = 10
	shownText     = 200
)

// describeVariants lists each variant's hosts, and the parts in which the variants differ.
func (r *round) describeVariants(variants []*variant) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%d variants:", len(variants))
	for _, v := range variants[:min(len(variants), shownVariants)] {
		names := namesOf(v.hosts[:min(len(v.hosts), shownHosts)])
		if more := len(v.hosts) - len(names); more > 0 {
			names = append(names, fmt.Sprintf("and %d more", more))
		}
		fmt.Fprintf(&out, "\n  on %s:", strings.Join(names, ", "))
		for _, part := range v.parts {
			if !slices.ContainsFunc(variants, func(other *variant) bool { return !slices.Contains(other.parts, part) }) {
				continue
			}
			text := part.text
			if r.event.NoLog || part.secret {
				text = "(hidden)"
			} else if len(text) > shownText {
				text = strings.ToValidUTF8(text[:shownText], "") + "..."
			}
			fmt.Fprintf(&out, "\n    %s: %s", part.name, text)
		}
	}
	return out.String()
}
