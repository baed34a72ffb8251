package engine

import (
	"context"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
)

// walker takes a set of hosts through steps.
type walker struct {
	*batch
	// skipUntil is the task that --start-at-task names, until it has been reached.
	skipUntil *playbook.Task
}

// frame is what the enclosing blocks and includes mean for a task.
type frame struct {
	// rescued and cleanedUp say that a rescue or an always section follows a failure here.
	rescued, cleanedUp bool
	// section is the part of a block in which the task stands directly, if any.
	section  *[]playbook.Step
	flushing bool
	// marks are those of the values that chose the includes which led here.
	marks value.Marks
	// included are the steps of the innermost include, and once says that a run_once include has led here.
	included []playbook.Step
	once     bool
}

func (w *walker) steps(f frame, steps []playbook.Step, hosts []*host) error {
	for _, step := range steps {
		if hosts = those(hosts, func(h *host) bool { return !h.ended }); w.ctx.Err() != nil {
			return context.Cause(w.ctx)
		}
		var err error
		switch step := step.(type) {
		case *playbook.Task:
			err = w.forgiveTask(step, hosts, w.task(f, step, hosts))
		case *playbook.Block:
			err = w.block(f, step, those(hosts, (*host).active))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) block(outer frame, block *playbook.Block, hosts []*host) error {
	if len(hosts) == 0 {
		return nil
	}
	inAlways := outer
	inAlways.section = &block.Always
	inRescue := outer
	inRescue.section, inRescue.cleanedUp = &block.Rescue, outer.cleanedUp || len(block.Always) > 0
	inBody := inRescue
	inBody.section, inBody.rescued = &block.Body, outer.rescued || len(block.Rescue) > 0
	if err := w.steps(inBody, block.Body, hosts); err != nil {
		return err
	}
	if len(block.Rescue) > 0 && w.rehearsal != nil {
		if err := w.rehearseRescue(inRescue, block, hosts); err != nil {
			return err
		}
	} else if len(block.Rescue) > 0 {
		if err := w.steps(inRescue, block.Rescue, w.rescue(block, hosts)); err != nil {
			return err
		}
	}
	if len(block.Always) > 0 {
		if err := w.always(inAlways, block, hosts); err != nil {
			return err
		}
	}
	if block.Role != nil {
		for _, h := range hosts {
			h.leaveRole(block.Role)
		}
	}
	return nil
}

// admits reports whether a host enters the next section of a block, and uses up a strike if it does not.
func admits(block *playbook.Block, h *host) bool {
	if h.extraStrikes > 0 && (h.section == &block.Body || h.section == &block.Rescue) {
		h.extraStrikes--
		return false
	}
	h.extraStrikes = 0
	return h.present()
}

// rescue takes the failing hosts back in, and returns them.
func (w *walker) rescue(block *playbook.Block, hosts []*host) []*host {
	var taken []*host
	for _, h := range hosts {
		if h.failing && admits(block, h) {
			taken, h.failing, h.pardoned = append(taken, h), false, false
			w.lists.setOut(h, h.barred || h.unlisted)
		}
	}
	return taken
}

// always runs steps on failing hosts too, putting their failure aside meanwhile.
func (w *walker) always(f frame, block *playbook.Block, hosts []*host) error {
	var taken []*host
	putAside := map[*host]int{}
	for _, h := range hosts {
		if !admits(block, h) {
			continue
		}
		if h.failing && !h.pardoned {
			putAside[h] = h.pardons
		}
		taken, h.failing, h.pardoned = append(taken, h), false, false
	}
	err := w.steps(f, block.Always, taken)
	for h, pardons := range putAside {
		h.failing = h.failing || h.pardons == pardons
	}
	return err
}

func (h *host) leaveRole(role *playbook.Role) {
	if h.leaving == role {
		h.leaving = nil
	}
	if h.active() && h.roles[role.ID] == roleBegun {
		h.advanceRole(role, roleCompleted)
	}
}
