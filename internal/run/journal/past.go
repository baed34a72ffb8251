package journal

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"muster/internal/base/value"
	"muster/internal/run/event"
)

// Past is what the earlier runs of a journal have done.
type Past struct {
	Selection Selection
	// Plays are in the order in which they first began.
	Plays   []*Play
	Secrets []event.Lesson

	hosts map[string]*Trail
	files map[string]Digest
	now   fileDigests
	facts map[string]Packed
	steps []*Step
	tasks []*Task
}

// Trail is one host's part of a Past. The nil Trail is empty.
type Trail struct {
	// Tasks are in their order.
	Tasks   []*Task
	byPlace map[Place]*Task
	byFrame map[string][]*Task
}

// At returns nil if the host has not come to that task.
func (t *Trail) At(place Place) *Task {
	if t == nil || t.byPlace[place] == nil || t.byPlace[place].dropped {
		return nil
	}
	return t.byPlace[place]
}

// In returns the tasks of one frame, in their order.
func (t *Trail) In(frame string) []*Task { return t.byFrame[frame] }

// Unfinished yields the tasks that are to be taken up again, host by host.
func (p *Past) Unfinished() iter.Seq[*Task] {
	return func(yield func(*Task) bool) {
		for _, host := range p.Hosts() {
			for _, t := range p.hosts[host].Tasks {
				if t.Unfinished() && !t.dropped && !p.finished(t) && !yield(t) {
					return
				}
			}
		}
	}
}

func (p *Past) finished(t *Task) bool {
	return t.Play > 0 && t.Play <= len(p.Plays) && p.Plays[t.Play-1].Finished(t.Host)
}

// Trail returns nil for a host that has done nothing.
func (p *Past) Trail(host string) *Trail { return p.hosts[host] }

// Hosts returns the names of those that have a Trail, in order.
func (p *Past) Hosts() []string { return slices.Sorted(maps.Keys(p.hosts)) }

// Play returns nil for one that has not begun.
func (p *Past) Play(address string) *Play {
	if i := slices.IndexFunc(p.Plays, func(play *Play) bool { return play.Address == address }); i >= 0 {
		return p.Plays[i]
	}
	return nil
}

// CachedFacts returns what the fact cache had for a host before the first run, if that asked.
func (p *Past) CachedFacts(host string) (facts *value.Dict, asked bool) {
	packed, asked := p.facts[host]
	return packed.Dict(), asked
}

// FileChanged reports whether a file of the controller has another content than at its last use. One that is gone has not.
func (p *Past) FileChanged(path string) bool {
	now, _ := p.now.of(path)
	return now != 0 && p.files[path] != 0 && now != p.files[path]
}

// Forget has the task count no more.
func (t *Task) Forget() { t.dropped = true }

// Forgotten reports whether Forget has been called.
func (t *Task) Forgotten() bool { return t.dropped }

// Items returns the task's items in the order of its loop.
func (t *Task) Items() []*Item {
	return slices.SortedFunc(maps.Values(t.items), func(a, b *Item) int { return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.ID, b.ID)) })
}

func newPast() *Past {
	return &Past{hosts: map[string]*Trail{}, files: map[string]Digest{}, facts: map[string]Packed{}}
}

// numbered returns what a record refers to. If there is no such thing, the decoder ends.
func numbered[T any](all []*T, d *decoder) *T {
	if n := d.number(); n >= 1 && n <= len(all) {
		return all[n-1]
	}
	d.take(-1)
	return new(T)
}

func (p *Past) add(records []byte) error {
	d := &decoder{bytes: records}
	for len(d.bytes) > 0 {
		switch d.number() {
		case selectionRecord:
			p.Selection = d.selection()
		case playRecord:
			p.addPlay(d.play())
		case finishedRecord:
			play := numbered(p.Plays, d)
			for _, host := range d.texts() { // there is none if the play is not known
				play.finished[host] = true
			}
		case stepRecord:
			p.steps = append(p.steps, d.step())
		case taskRecord:
			p.addTask(d)
		case loopRecord:
			t := numbered(p.tasks, d)
			t.Loop = d.packed()
		case itemRecord:
			t, item := numbered(p.tasks, d), d.item()
			if t.items == nil {
				t.items = map[Digest]*Item{}
			}
			t.items[item.ID] = item
		case endRecord:
			t := numbered(p.tasks, d)
			t.Ending = d.ending()
		case dropRecord:
			trail, place := p.hosts[d.text()], d.step().Place
			if trail != nil {
				delete(trail.byPlace, place)
			}
		case fileRecord:
			path := d.text()
			p.files[path] = Digest(d.word())
		case factsRecord:
			host := d.text()
			p.facts[host] = d.packed()
		case secretRecord:
			p.Secrets = append(p.Secrets, d.secret())
		default:
			return errDamaged
		}
	}
	if d.short {
		return errDamaged
	}
	return nil
}

func (p *Past) addPlay(play *Play) {
	if play.Number < 1 || play.Number > len(p.Plays) {
		p.Plays = append(p.Plays, play)
		return
	}
	play.finished = p.Plays[play.Number-1].finished
	p.Plays[play.Number-1] = play
}

func (p *Past) addTask(d *decoder) {
	t := &Task{Step: numbered(p.steps, d), Host: d.text(), Order: d.number()}
	d.flags(&t.Detour)
	if p.hosts[t.Host] == nil {
		p.hosts[t.Host] = &Trail{byPlace: map[Place]*Task{}, byFrame: map[string][]*Task{}}
	}
	p.tasks, p.hosts[t.Host].byPlace[t.Place] = append(p.tasks, t), t
}

// settle puts each host's tasks in order, once all records have been added.
func (p *Past) settle() {
	for _, t := range p.tasks {
		if trail := p.hosts[t.Host]; trail.byPlace[t.Place] == t {
			trail.Tasks = append(trail.Tasks, t)
		}
	}
	for _, trail := range p.hosts {
		slices.SortStableFunc(trail.Tasks, func(a, b *Task) int { return cmp.Compare(a.Order, b.Order) })
		p.findFailures(trail.Tasks)
		for _, t := range trail.Tasks {
			trail.byFrame[t.Frame] = append(trail.byFrame[t.Frame], t)
		}
	}
}

// findFailures marks those that the host has not got past. A rescue section that has changed nothing and ends in
// `fail` only reports the failure that led to it, so that one is marked too.
func (p *Past) findFailures(tasks []*Task) {
	var check *Task
	onlyReports := false
	for _, t := range slices.Backward(tasks) {
		if p.finished(t) {
			return
		}
		if t.Ended && t.Failed() && (!t.Rescued || onlyReports) {
			if t.retried, onlyReports, check = true, t.Checks, nil; t.Checks {
				check = t
			}
		} else if t.Ended && t.Failed() && check != nil {
			check.EndsRescue = true
		} else if t.Changed || !t.Ended {
			onlyReports = false
		}
		if !t.Detour && !t.Passed {
			return
		}
	}
}
