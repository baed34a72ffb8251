package engine

import (
	"slices"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/run/engine/route"
	"muster/internal/run/engine/runonce"
	"muster/internal/run/engine/uncertain"
)

type step = route.Step[stop]

// stop is a task on the hosts' way through a play.
type stop struct {
	task *playbook.Task
	kind stopKind
	// frame is nil for a handler of the play, which has that of each flush.
	frame *frame
	tags  []string
	// fault is why the tags could not be rendered.
	fault error
	// awaited is the last round in which a host was about to run the task.
	awaited int
}

type stopKind uint8

const (
	written stopKind = iota
	gathering
	// beforeStart is a task that --start-at-task passes over.
	beforeStart
	handler
	includedHandler
	// The rest are not shown.
	sectionEnd
	roleEnd
	emptySection
)

// frame is what the enclosing includes, flushes and rescue sections mean for a task.
type frame struct {
	outer     *frame
	addresses addresses
	// handling says that handlers are running.
	handling bool
	// marks are those of the values that chose the includes which led here.
	marks value.Marks
	// included are the steps of the innermost include, and once says that a run_once include has led here.
	included []playbook.Step
	once     bool
	// way is kept only where run_once spans plays.
	way runonce.Way

	// doubtful are the hosts that may never come to this include. rescueOf is the block, if this is its rescue section.
	doubtful map[*host]uncertain.Branch
	rescueOf *step
}

func (f *frame) inner() *frame {
	inner := *f
	inner.outer, inner.doubtful, inner.rescueOf = f, nil, nil
	return &inner
}

// outliner nests steps as Ansible does, since how deep a task stands decides what a second failure or clear_host_errors
// does to its host. It leaves out what the tags do not select, so a rescue section may turn out to be none.
type outliner struct {
	*walker
	// skipUntil is the task that --start-at-task names, until it has been reached.
	skipUntil *playbook.Task
}

// outline returns the blocks of the play, with the flushes of handlers that it implies.
func (w *walker) outline(first *playbook.Task) []*step {
	play, o := w.batch.play, &outliner{walker: w}
	opening := []playbook.Step{play.Gather}
	if play.Validate != nil {
		opening = append(opening, play.Validate)
	}
	all := slices.Clone(opening)
	var flushes [len(play.Sections)]playbook.Task
	for i, section := range play.Sections {
		flushes[i] = playbook.Task{Kind: playbook.MetaTask, Implicit: true}
		all = append(append(all, section...), &flushes[i])
	}
	f := &frame{addresses: newAddresses(w.batch.address, playbook.Tasks(all))}
	blocks := o.file(f, opening)
	o.skipUntil = first
	for i, section := range play.Sections {
		body := o.file(f, section)
		if len(section) == 0 && w.batch.settings.forceHandlers {
			body = o.task(f, &playbook.Task{Context: play.Context, Kind: playbook.MetaTask, Implicit: true}, emptySection)
		}
		if end := []*step{{Body: o.task(f, &flushes[i], sectionEnd)}}; w.batch.settings.forceHandlers {
			blocks = append(blocks, &step{Body: body, Always: end})
		} else {
			blocks = slices.Concat(blocks, body, end)
		}
	}
	return blocks
}

// file returns a block for each that is written, and one for each run of tasks and imports between those.
func (o *outliner) file(f *frame, steps []playbook.Step) (blocks []*step) {
	var loose []*step
	gather := func() {
		if len(loose) > 0 {
			blocks, loose = append(blocks, &step{Body: loose}), nil
		}
	}
	for i, s := range steps {
		if block, ok := s.(*playbook.Block); ok && !block.Imported {
			gather()
			blocks = append(blocks, o.block(f, block)...)
		} else {
			loose = append(loose, o.section(f, steps[i:i+1])...)
		}
	}
	gather()
	return blocks
}

func (o *outliner) section(f *frame, steps []playbook.Step) (section []*step) {
	for _, s := range steps {
		switch s := s.(type) {
		case *playbook.Block:
			section = append(section, o.block(f, s)...)
		case *playbook.Task:
			kind := written
			if s == o.batch.play.Gather {
				kind = gathering
			} else if s.InHandlers {
				kind = includedHandler
			}
			section = append(section, o.task(f, s, kind)...)
		}
	}
	return section
}

func (o *outliner) block(f *frame, block *playbook.Block) []*step {
	if block.Imported {
		return o.file(f, block.Body)
	}
	if block.Role != nil {
		end := &playbook.Task{Context: playbook.Context{Role: block.Role}, Kind: playbook.MetaTask, Implicit: true}
		return append(o.file(f, block.Body), &step{Body: o.task(f, end, roleEnd)})
	}
	s := &step{Body: o.section(f, block.Body)}
	if len(block.Rescue) > 0 {
		inRescue := f.inner()
		inRescue.rescueOf = s
		s.Rescue = o.section(inRescue, block.Rescue)
	}
	if s.Always = o.section(f, block.Always); len(s.Body)+len(s.Rescue)+len(s.Always) == 0 {
		return nil
	}
	return []*step{s}
}

func (o *outliner) task(f *frame, t *playbook.Task, kind stopKind) []*step {
	s := o.newStop(f, t, kind)
	if t == o.skipUntil {
		o.skipUntil = nil
	}
	if o.skipUntil != nil {
		s.kind = beforeStart
	}
	if s.fault == nil && kind != sectionEnd && kind != roleEnd && !t.InHandlers && !o.selection.tags.Selects(s.tags) {
		return nil
	}
	return []*step{{Task: s}}
}

func (w *walker) newStop(f *frame, t *playbook.Task, kind stopKind) *stop {
	s := &stop{task: t, kind: kind, frame: f}
	s.tags, s.fault = w.env.Tags(w.ctx, w.batch.play, t)
	return s
}
