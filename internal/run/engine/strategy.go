package engine

import (
	"context"
	"strings"
	"sync"

	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/project/content"
	"muster/internal/run/engine/executor"
)

// strategy is how the hosts of a play keep pace with each other.
type strategy uint8

const (
	linear strategy = iota
	free
	hostPinned
	debug
)

// CheckStrategy returns why a play cannot have the named strategy, if it cannot.
func CheckStrategy(found *content.Finder, name string) error {
	_, err := strategyOf(found, name)
	return err
}

func strategyOf(found *content.Finder, name string) (strategy, error) {
	const help = "Use linear, free, host_pinned or debug; strategy plugins cannot run in muster."
	short := fqcn.Short(name)
	// Mitogen's strategies are Ansible's with another transport, wherever they are installed.
	collection, resource, _ := fqcn.Split(short)
	if resource == "mitogen" {
		resource = "mitogen_linear"
	}
	if base, mitogen := strings.CutPrefix(resource, "mitogen_"); mitogen && (collection == "" || strings.HasSuffix(collection, ".mitogen")) {
		short = base
	} else if found.Replaces(string(content.Strategies), name) {
		return 0, diag.Errorf(diag.Pos{}, "The strategy %s is a plugin in one of your own folders.", name).WithHelp(help)
	}
	chosen, known := map[string]strategy{"linear": linear, "free": free, "host_pinned": hostPinned, "debug": debug}[short]
	if !known {
		return 0, diag.Errorf(diag.Pos{}, "Invalid play strategy specified: %s", name).WithHelp(help)
	}
	return chosen, nil
}

// walkEach lets every host go through the play at its own pace. Pinned hosts keep their fork until they finish.
func (w *walker) walkEach(pinned bool, stop context.CancelCauseFunc) {
	if w.batch.settings.maxFailPercentage >= 0 {
		w.env.Warnf(w.batch.play.Pos, "Using max_fail_percentage with the free strategy is not supported, as tasks are executed independently on each host")
	}
	w.batch.independent = true
	// clear_host_errors may give a host more to do after its walker has ended.
	for hosts := w.roster.members; len(hosts) > 0 && w.ctx.Err() == nil; {
		var walkers sync.WaitGroup
		for _, h := range hosts {
			own, release := *w, func() {}
			if pinned {
				own.pinnedFork, release = w.scheduler.pin()
			}
			walkers.Go(func() {
				defer release()
				if err := own.walk([]*host{h}); err != nil {
					stop(err)
				}
			})
		}
		walkers.Wait()
		hosts = those(w.roster.members, func(h *host) bool { return !h.unreachable && !h.at.cursor.Ended() })
	}
}

// checkIndependent refuses, or drops with a warning, what needs the hosts to keep step.
func (r *round) checkIndependent(env *executor.Env) error {
	if t := r.step.Task; r.step.Action.Once {
		return diag.Errorf(t.Pos, "The '%s' module bypasses the host loop, which is currently not supported in the free strategy "+
			"and would instead execute for every host in the inventory list.", t.Action.S)
	}
	if r.runOnce {
		env.Warnf(diag.Pos{}, "Using run_once with the free strategy is not currently supported. This task will still be executed for every host in the inventory list.")
	}
	if r.anyErrorsFatal {
		env.Warnf(diag.Pos{}, "Using any_errors_fatal with the free strategy is not supported, as tasks are executed independently on each host")
	}
	r.runOnce, r.anyErrorsFatal = false, false
	return nil
}
