package resume

import (
	"slices"

	"muster/internal/project/playbook"
	"muster/internal/run/journal"
)

// progress is how far one walk has come along a host's trail.
type progress struct {
	host  string
	trail *journal.Trail
	met   map[*journal.Task]bool
	// frames are those that the host has come to.
	frames map[string]bool
	// seen is the order of the latest task that has been met, and last that of the last which has to be.
	seen, last int
	// live is set once the host has gone past the end of its trail, and halted if it is not to.
	live, halted bool
	// astray says that a task which had succeeded has failed, so nothing more can be expected of the trail.
	astray bool

	// vanished holds, by frame, the tasks of the trail that the playbook no longer has as they were.
	vanished map[string][]vanished
	// added are the new tasks since the last that was met.
	added []*journal.Step

	// notified has, for each handler that is due, the order of the latest task that has notified it.
	notified map[*playbook.Task]int
	// handler is the one in hand, and since is what notified had for it.
	handler string
	since   int
}

type vanished struct {
	*journal.Task
	// after is the order of the last task before it that is still there.
	after int
	// renamed says that no task has its name any more.
	renamed bool
}

func newProgress(host string, trail *journal.Trail) *progress {
	p := &progress{host: host, trail: trail}
	if trail == nil {
		return p
	}
	p.met, p.frames, p.vanished = map[*journal.Task]bool{}, map[string]bool{}, map[string][]vanished{}
	for _, t := range trail.Tasks {
		if t.Required() {
			p.last = t.Order
		}
	}
	return p
}

func (p *progress) tasks() []*journal.Task {
	if p.trail == nil {
		return nil
	}
	return p.trail.Tasks
}

// isBehind reports whether the host had gone further in an earlier run.
func (p *progress) isBehind(play *journal.Play) bool {
	return !p.live && p.seen < p.last || play.Finished(p.host)
}

// isStale is for a task that a failure had led to, when the host has since done what the failure kept it from.
func (p *progress) isStale(t *journal.Task) bool { return p.live || t.Order < p.seen }

// wouldRepeat is for a task that is partly done, in a file or play that is now reached under another name, or not at all.
func (p *progress) wouldRepeat(t *journal.Task) bool {
	return t.Unfinished() && !t.Detour && !p.frames[t.Frame] &&
		slices.ContainsFunc(t.Items(), func(item *journal.Item) bool { return item.Completed() || item.Uncertain })
}

// find returns what the host has done of a step, or of the task that the user has made it from. It may be nil.
func (p *progress) find(f *Frame, step *journal.Step) *journal.Task {
	if p.trail == nil {
		return nil
	}
	p.frames[step.Frame] = true
	if t := p.trail.At(step.Place); t != nil {
		return t
	}
	for _, v := range p.vanishedFrom(f, step.Frame) {
		alike := v.Name == step.Name || v.renamed && v.Action == step.Action
		if alike && !p.met[v.Task] && !v.Forgotten() && v.after <= p.seen && (v.Step.Loop == 0) == (step.Loop == 0) {
			return v.Task
		}
	}
	return nil
}

func (p *progress) vanishedFrom(f *Frame, address string) []vanished {
	found, known := p.vanished[address]
	tasks := p.trail.In(address)
	if known || len(tasks) == 0 {
		return found
	}
	identities, names, after := map[journal.Identity]bool{}, map[string]bool{}, 0
	for t, own := range f.tasks {
		identities[own.Identity], names[nameOf(t)] = true, true
	}
	for _, t := range tasks {
		if !identities[t.Identity] {
			found = append(found, vanished{t, after, !names[t.Name]})
		} else if t.Required() {
			after = t.Order
		}
	}
	p.vanished[address] = found
	return found
}
