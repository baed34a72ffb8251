package resume

import (
	"maps"
	"math"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/run/engine/executor"
	"muster/internal/run/event"
	"muster/internal/run/journal"
)

// Review is what has changed among the tasks that have run.
//
// A change stands in the way if a host would go on from a task that is no longer what it ran. It does not if the task is
// one that failed, which the user has to be able to mend, or if only hosts that have finished ran it, after another's failure.
type Review struct {
	// OtherInventory says that the run had none of the sources that there are now, so a name may be another machine's.
	OtherInventory bool

	past *journal.Past
	walk *Walk
	// unfinished are the hosts with something left to do, from the play firstOpen on, and failed the tasks that stopped them.
	unfinished map[string]bool
	firstOpen  int
	failed     map[taskKey]bool

	// members has the hosts of each play that the review has come to.
	members map[int]map[string]bool
	// passed are the new tasks, known those that have changed, and gone those that are not there any more.
	passed map[hostPlace]bool
	known  map[*journal.Task]bool
	gone   []*journal.Task

	blocking, harmless changes
	// orphaned are the tasks that a host which is gone has run for others, and moved has the addresses that hosts had.
	orphaned changes
	moved    map[string]string
}

type hostPlace struct {
	host string
	journal.Place
}

// taskKey is the same wherever a task's file is included.
type taskKey struct {
	name    string
	written journal.Digest
}

func keyOf(s *journal.Step) taskKey { return taskKey{s.Name, s.Written} }

// NewReview returns one that its Walk is to fill in.
func NewReview(past *journal.Past) *Review {
	r := &Review{
		past: past, unfinished: map[string]bool{}, firstOpen: math.MaxInt, failed: map[taskKey]bool{}, members: map[int]map[string]bool{},
		passed: map[hostPlace]bool{}, known: map[*journal.Task]bool{}, moved: map[string]string{},
	}
	r.walk = &Walk{Review: r, reviewing: true}
	for _, play := range past.Plays {
		for _, host := range play.Hosts {
			if !play.Finished(host) {
				r.unfinished[host], r.firstOpen = true, min(r.firstOpen, play.Number)
			}
		}
	}
	for t := range past.Unfinished() {
		r.failed[keyOf(t.Step)] = true
	}
	return r
}

// Walk returns the walk that reviews.
func (r *Review) Walk() *Walk { return r.walk }

func (r *Review) note(p *progress, step *journal.Step, how string) {
	r.sort(p.host, step, step, how)
}

func (r *Review) sort(host string, was, now *journal.Step, how string) {
	if !r.failed[keyOf(was)] && (r.unfinished[host] || was.Play < r.firstOpen) {
		r.blocking.add(now, how, host)
	} else {
		r.harmless.add(now, how, host)
	}
}

func (r *Review) noteChange(p *progress, earlier *journal.Task, now *journal.Step, how string) {
	r.known[earlier] = true
	r.sort(p.host, earlier.Step, now, how)
}

func (r *Review) noteMove(host string, c *executor.Comparison) {
	if c != nil && c.Moved != "" {
		r.moved[host] = c.Moved
	}
}

// noteAdded comes when a host meets a task of its trail, or with nil at the end. New tasks in the place of one that failed are its mending.
func (r *Review) noteAdded(p *progress, next *journal.Task) {
	if len(p.added) == 0 {
		return
	}
	var replaced *journal.Step
	for _, t := range p.tasks() {
		if t.Required() && !p.met[t] && t.Order > p.seen && (next == nil || t.Order < next.Order) {
			if replaced = t.Step; !r.failed[keyOf(t.Step)] {
				break
			}
		}
	}
	for _, step := range p.added {
		switch {
		case replaced != nil && r.failed[keyOf(replaced)]:
			r.harmless.add(step, "it is new", p.host)
		// What follows the removal of the host's last task is not new, but only not reached yet.
		case next != nil || step.Play > 0 && r.past.Plays[step.Play-1].Finished(p.host):
			r.note(p, step, "it is new, and stands before tasks that have run")
		default:
			delete(r.passed, hostPlace{p.host, step.Place})
		}
	}
	p.added = nil
}

// Conclude follows the walk. The tasks that it has not met no longer count.
func (r *Review) Conclude() {
	for _, host := range slices.Sorted(maps.Keys(r.walk.hosts)) {
		r.noteAdded(r.walk.hosts[host], nil)
	}
	for _, host := range r.past.Hosts() {
		p := r.walk.progress(host)
		for _, t := range p.tasks() {
			if p.met[t] || !t.Required() && !p.wouldRepeat(t) || p.astray {
				continue
			}
			t.Forget()
			switch members, begun := r.members[t.Play]; {
			case begun && !members[host]:
				if t.ForAll && !t.Redone {
					r.orphaned.add(t.Step, "", host)
				}
				continue
			case t.Unfinished():
				r.blocking.add(t.Step, "it is partly done, and its play or include has been removed or renamed", host)
			case t.Incidental || t.Status == event.Skipped:
			case begun:
				r.note(p, t.Step, "it has been removed, or is no longer reached")
			default:
				r.blocking.add(t.Step, "its play has been removed or renamed", host)
			}
			r.gone = append(r.gone, t)
		}
	}
}

// Refusal returns nil if the run can be resumed. With accepted, only a change to the inventory keeps it from that.
func (r *Review) Refusal(run string, accepted bool) error {
	if len(r.moved) > 0 {
		host := slices.Min(slices.Collect(maps.Keys(r.moved)))
		return diag.Errorf(diag.Pos{}, "Run %s cannot be resumed with this inventory: it reached %s at %s, and this one has it elsewhere.", run, host, r.moved[host]).
			WithHelp("Give the inventory that the run had.")
	}
	if lines := r.orphaned.lines(); lines != nil {
		return diag.Errorf(diag.Pos{}, "Run %s cannot be resumed without the hosts that ran these tasks for all:\n  %s", run, strings.Join(lines, "\n  ")).
			WithHelp("Put them back in the inventory. To go on without reaching a host, give --limit '!HOST'.")
	}
	if accepted || len(r.blocking.all) == 0 {
		return nil
	}
	return diag.Errorf(diag.Pos{}, "Run %s cannot be resumed, because what it has already run has changed:\n  %s", run, strings.Join(r.blocking.lines(), "\n  ")).
		WithHelp("Undo that, or run the playbook from its start. --accept-changes goes on all the same, and runs none of these.")
}

// Accept has the journal take the playbooks as they are now, and returns what the user should know of that.
func (r *Review) Accept(writer *journal.Writer) []diag.Warning {
	for _, t := range r.gone {
		writer.Drop(t)
	}
	const help = "A resumed run leaves what is behind a host as it is. To apply this there, run the playbook again."
	return append(r.blocking.warnings(help), r.harmless.warnings(help)...)
}

// Stops describes the tasks that hosts are to take up again.
func (r *Review) Stops() []string {
	var stops changes
	last := ""
	for t := range r.past.Unfinished() {
		switch {
		case t.Host == last:
		case t.EndsRescue:
			stops.add(t.Step, "its rescue section has changed the host, so only a run from the start tries the block again", t.Host)
		default:
			stops.add(t.Step, "", t.Host)
		}
		last = t.Host
	}
	return stops.lines()
}
