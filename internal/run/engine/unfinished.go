package engine

import "slices"

// Unfinished is what failures have kept a run from doing.
type Unfinished struct {
	// Hosts have not come to the end of a play, by a failure of their own or by another host's.
	Hosts []string
	// Plays counts those of the last playbook that were not started.
	Plays int
	// Failures counts the results that were failures or found a host unreachable, and were neither ignored nor rescued.
	Failures int
}

// Unfinished is for when the run is over.
func (e *Engine) Unfinished() Unfinished {
	left := Unfinished{Hosts: slices.Clone(e.left.Hosts), Plays: e.left.Plays}
	for _, h := range e.fleet.hosts {
		if left.Failures += h.stats.Failed + h.stats.Unreachable; h.failed || h.unreachable || h.wasUnreachable {
			left.Hosts = append(left.Hosts, h.name)
		}
	}
	return left
}

func (e *Engine) leaveOut(batches [][]*host) { e.left.Hosts = namesOf(slices.Concat(batches...)) }
