package engine

import (
	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/run/engine/fate"
	"muster/internal/run/engine/uncertain"
)

func (w *walker) block(outer frame, block *playbook.Block, hosts []*host) error {
	if len(hosts) == 0 {
		return nil
	}
	inAlways, inRescue := outer, outer
	if len(block.Always) > 0 {
		inRescue.onFailure = max(outer.onFailure, fate.Always)
	}
	inBody := inRescue
	inBody.section, inRescue.section, inAlways.section = &block.Body, &block.Rescue, &block.Always
	if len(block.Rescue) > 0 {
		inBody.onFailure = fate.Rescue
	}
	err := w.steps(inBody, block.Body, hosts)
	if err == nil && len(block.Rescue) > 0 {
		err = w.rescue(inRescue, block, hosts)
	}
	if err == nil && len(block.Always) > 0 {
		err = w.always(inAlways, block, hosts)
	}
	if err == nil && block.Role != nil {
		w.leaveRole(block.Role, hosts)
	}
	return err
}

// rescue takes in the hosts that have failed, and those for which that is not known.
func (w *walker) rescue(f frame, block *playbook.Block, hosts []*host) error {
	var rescued []*host
	doubtful := map[*host]uncertain.Branch{}
	for _, h := range hosts {
		next, enters := h.fate.EnterRescue(h.at.isIn(block))
		if w.roster.set(h, next); enters {
			rescued = append(rescued, h)
		} else if h.active() && w.env.Source.Assumes() {
			failure := unknownFailure(block)
			h.vars.Set("ansible_failed_task", failure)
			h.vars.Set("ansible_failed_result", failure)
			rescued, doubtful[h] = append(rescued, h), uncertain.Branch{Cause: failure}
		}
	}
	return w.branch(f, block.Rescue, rescued, doubtful)
}

func unknownFailure(block *playbook.Block) value.Unknown {
	failure := value.Unknown{Task: "a failure in the block"}
	for first := range playbook.Tasks(block.Body) {
		failure.Pos = first.Pos
		break
	}
	return failure
}

// always runs steps on failing hosts too, with their failure set aside meanwhile.
func (w *walker) always(f frame, block *playbook.Block, hosts []*host) error {
	var entered []*host
	var failures []fate.Held
	for _, h := range hosts {
		next, failure, enters := h.fate.EnterAlways(h.at.isIn(block))
		if w.roster.set(h, next); enters {
			entered, failures = append(entered, h), append(failures, failure)
		}
	}
	err := w.steps(f, block.Always, entered)
	for i, h := range entered {
		w.roster.set(h, h.fate.LeaveAlways(failures[i]))
	}
	return err
}

func (w *walker) leaveRole(role *playbook.Role, hosts []*host) {
	for _, h := range hosts {
		if h.at.endedRole == role {
			h.at.endedRole = nil
			w.roster.set(h, h.fate.LeaveRole())
		}
		if h.active() && h.at.roles[role.ID] == roleBegun {
			h.at.advanceRole(role, roleCompleted)
		}
	}
}
