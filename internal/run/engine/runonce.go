package engine

import (
	"slices"
	"sync"
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/run/engine/staging"
	"muster/internal/run/event"
)

// What to do about a run_once task that has variants.
const (
	RunOnceWarn       = "warn"
	RunOncePerVariant = "per-variant"
	RunOnceStrict     = "strict"
)

const (
	modeVariable     = "muster_run_once"
	perVariantRemedy = "To run it once for each variant, set muster_run_once: per-variant in the task's own vars."
)

// onceState is what a run remembers of its run_once tasks.
type onceState struct {
	staged staging.Ledger
	recall sync.Once
	// perVariant holds the variables that a task has set for each variant.
	perVariant map[string]bool
	// warned holds the places of the tasks that have been reported.
	warned sync.Map
}

// assignOnce picks the host that runs a run_once task for all, or one for each variant.
func (r *round) assignOnce(hosts []*host) ([]*execution, error) {
	reachable := those(r.members, func(h *host) bool { return !h.unreachable })
	once := []*execution{{round: r, host: hosts[0], standsFor: reachable}}
	mode, asked, err := r.runOnceMode(hosts[0])
	if err != nil || r.task.Resolved.Name == "ansible.builtin.debug" && !asked {
		return once, err
	}
	if ledger := r.ledger(); mode == RunOnceWarn {
		ledger.Forget(r.task.Pos.String())
	}
	if _, warned := r.warned.Load(r.task.Pos.String()); mode == RunOnceWarn && (warned || len(hosts) == 1) {
		return once, nil
	}
	// A download notifies only the host that ran it, and the handler that unpacks is for all.
	if r.task.InHandlers && staging.UseOf(r.task.Resolved.Name, r.task.Args).Kind.Fetches() {
		hosts = slices.Concat(hosts[:1], those(r.members, func(h *host) bool { return h != hosts[0] && h.active() }))
	}
	c, err := r.compare(hosts)
	if err != nil {
		return nil, err
	}
	groups, differ := c.repeats(asked), len(c.variants) > 1 && slices.ContainsFunc(c.variants, (*variant).runs)
	if differ && mode == RunOnceStrict && len(groups) == 1 && !c.first().fetches && len(c.byPlatform(nil)) == 1 {
		mode = RunOncePerVariant
	}
	if differ && r.rehearsal != nil {
		r.rehearsal.Visitor.Variants(r.event, mode, c.describe())
	}
	firstForAll := "Every host gets the result of " + hosts[0].name + ". " + perVariantRemedy
	switch {
	case differ && mode == RunOnceStrict && r.rehearsal == nil:
		r.refuse(hosts, diag.Errorf(r.task.Pos, "This run_once task has %s", c.describe()).WithHelp(perVariantRemedy))
		return nil, nil
	case differ && mode == RunOnceStrict:
		return once, nil
	case mode == RunOnceWarn:
		if differ {
			r.warnOfVariants(c, firstForAll)
		}
		return once, nil
	case differ && len(groups) == 1 && !c.onlyRiders(groups[0]):
		r.warnOfVariants(c, firstForAll)
	case differ && slices.ContainsFunc(groups, func(group []*variant) bool { return !c.onlyRiders(group) }):
		r.warnOfVariants(c, "It runs once for each platform, and hosts of one platform get the result of the first. "+perVariantRemedy)
	case len(groups) > 1 && !asked && c.kind() == staging.Write && !c.followsVariants():
		r.warnOfVariants(c, "It runs once for each variant, so that no host gets another's file.")
	}
	return c.assign(groups, asked, reachable), nil
}

func (r *round) warnOfVariants(c *comparison, help string) {
	if _, warned := r.warned.LoadOrStore(r.task.Pos.String(), true); !warned {
		r.Bus.Warn(diag.Warning{Pos: r.task.Pos, Msg: "This run_once task has " + c.describe(), Help: help})
	}
}

// runOnceMode also reports whether the task itself asks to run for each variant.
func (r *round) runOnceMode(first *host) (mode string, asked bool, err error) {
	eval, err := r.evaluator(r.task, first)
	if err != nil {
		return "", false, err
	}
	chosen, found, err := eval.Variable(modeVariable)
	if err != nil || !found {
		return r.Config.RunOnce, false, err
	}
	mode = value.Text(chosen)
	if !slices.Contains([]string{RunOnceWarn, RunOncePerVariant, RunOnceStrict}, mode) {
		return "", false, diag.Errorf(value.PosOf(chosen).Or(r.task.Pos), "muster_run_once cannot be %s", value.Repr(chosen)).
			WithHelp("Use warn, per-variant or strict.")
	}
	if raw, ok := r.task.OwnVars().Get(modeVariable); ok && mode == RunOncePerVariant {
		own, err := eval.Resolve(raw)
		return mode, err == nil && value.Text(own) == mode, nil
	}
	return mode, false, nil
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

// notePerVariant keeps track of which variables hold a variant's own result, so that the tasks that read them follow suit.
func (r *round) notePerVariant(x *execution) {
	divided := x.once != nil && x.once.job.Divided
	if !divided && len(r.perVariant) == 0 {
		return
	}
	names := []string{r.task.Register}
	if r.task.Resolved.Name == setFact {
		names = append(names, r.task.Args.Names()...)
	}
	for _, name := range names {
		if delete(r.perVariant, name); divided && name != "" {
			r.perVariant[name] = true
		}
	}
}
