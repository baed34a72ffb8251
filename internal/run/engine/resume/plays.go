package resume

import (
	"slices"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/run/journal"
)

func (w *Walk) earlierPlay(address string) *journal.Play {
	if w.Review == nil {
		return nil
	}
	return w.Review.past.Play(address)
}

// EndsBefore reports whether a review has seen all that there is to see.
func (w *Walk) EndsBefore(address string) bool {
	return w.reviewing && w.earlierPlay(address) == nil && len(w.Review.members) == len(w.Review.past.Plays)
}

// Answers returns those that the play's prompts have had, and whether any others may be asked for.
func (w *Walk) Answers(address string) (known *value.Dict, mayAsk bool) {
	if earlier := w.earlierPlay(address); earlier != nil {
		known = earlier.Answers
	}
	return known, !w.reviewing
}

// BeginPlay takes a play with the hosts that match it now, and those of the Limit. It returns the hosts in the order of their batches.
// A play that has begun keeps its own, with those that have got there since.
func (w *Walk) BeginPlay(now journal.Play, allowed []string, inInventory func(string) bool) []string {
	w.allowed, w.play = setOf(allowed), &now
	if earlier := w.earlierPlay(now.Address); earlier != nil {
		matched, had := setOf(now.Hosts), setOf(earlier.Hosts)
		hosts := slices.DeleteFunc(slices.Clone(earlier.Hosts), func(host string) bool { return !matched[host] && (!earlier.Drawn || !inInventory(host)) })
		for _, host := range now.Hosts {
			switch {
			case had[host] || earlier.Drawn:
			case w.joined[host] || w.progress(host).live:
				hosts = append(hosts, host)
			case !w.reviewing:
				w.remarks.add(&journal.Step{Name: now.Name, Pos: now.Pos}, "the play began without the host, which stays out of it", host)
			}
		}
		w.play = new(*earlier)
		if w.play.Hosts, w.play.Answers = hosts, now.Answers; w.reviewing {
			w.Review.members[earlier.Number] = setOf(hosts)
		}
	}
	w.writer().BeginPlay(w.play)
	return w.play.Hosts
}

// Joined hears that a live task has added a host to the inventory, or to a group.
func (w *Walk) Joined(host string) {
	if w.joined == nil {
		w.joined = map[string]bool{}
	}
	w.joined[host] = true
}

// IsUnfinished reports whether a host has some of the play left to do.
func (w *Walk) IsUnfinished(host string) bool { return !w.reviewing && !w.play.Finished(host) }

// Finish hears of the hosts that have come to the end of the play without failing.
func (w *Walk) Finish(hosts []string) {
	if w.Journal == nil {
		return
	}
	hosts = slices.DeleteFunc(hosts, w.IsHalted)
	w.writer().Finish(w.play, hosts)
	finished := setOf(hosts)
	// end_host drops a host's handlers.
	w.Journal.Settle(slices.DeleteFunc(w.Journal.Due(), func(h journal.Handler) bool { return h.Play != w.play.Number || !finished[h.Host] })...)
}

// Remarks returns what the user has not been told yet of the tasks that were passed over.
func (w *Walk) Remarks() []diag.Warning {
	warnings := w.remarks.warnings("")
	w.remarks = changes{}
	return warnings
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
