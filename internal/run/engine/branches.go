package engine

import (
	"slices"

	"muster/internal/base/value"
	"muster/internal/run/engine/uncertain"
)

// followBranches takes a host out of, and into, the includes and rescue sections that it may never enter,
// to be ready for its next task. Only a run that assumes results has any.
func (w *walker) followBranches(h *host, next *stop) {
	var wanted []*frame
	for f := h.frameOf(next); f != nil; f = f.outer {
		if _, doubtful := f.doubtful[h]; doubtful || f.rescueOf != nil && !h.at.ahead.FailedIn(f.rescueOf) {
			wanted = slices.Insert(wanted, 0, f)
		}
	}
	doubts, open := w.env.Uncertain.Of(h.vars), h.at.branches
	for len(open) > len(wanted) || !slices.Equal(open, wanted[:len(open)]) {
		// Outside a play there are no vars_files, and so no error.
		scope, _ := w.env.Vars.Scope(w.ctx, nil, nil, h.vars)
		doubts.Leave(scope)
		open = open[:len(open)-1]
	}
	for _, f := range wanted[len(open):] {
		branch := f.doubtful[h]
		if f.rescueOf != nil {
			branch = uncertain.Branch{Cause: unknownFailure(f.rescueOf)}
			h.vars.Set("ansible_failed_task", branch.Cause)
			h.vars.Set("ansible_failed_result", branch.Cause)
		}
		doubts.Enter(branch)
	}
	h.at.branches = wanted
}

func (w *walker) leaveBranches(hosts []*host) {
	for _, h := range hosts {
		if len(h.at.branches) > 0 {
			w.followBranches(h, nil)
		}
	}
}

func unknownFailure(block *step) value.Unknown {
	failure := value.Unknown{Task: "a failure in the block"}
	for len(block.Body) > 0 {
		block = block.Body[0]
	}
	if block.Task != nil {
		failure.Pos = block.Task.task.Pos
	}
	return failure
}
