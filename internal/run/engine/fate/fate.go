// Package fate says what failures, rescues and meta tasks have made of a host: whether it runs the next task,
// whether ansible_play_hosts lists it, and whether it takes part in later plays.
package fate

// State is one host's fate. The zero State is a host in good order. Each transition returns the next state.
type State struct {
	flow        flow
	standing    standing
	presence    presence
	unreachable bool
	// misses counts the sections of its block that a failing host passes over, because it was failed again on its way to them.
	misses int
	// held counts the failures that are set aside while always sections run.
	held int
}

// flow says whether a host runs tasks, or skips them on its way to a rescue or always section.
type flow uint8

const (
	running flow = iota
	failing
	// cleared is failing, but clear_host_errors has said that the failure does not count.
	cleared
)

// standing says how far a failure reaches. Each includes the ones before it.
type standing uint8

const (
	listed standing = iota
	// unlistedUntilRescued is out of ansible_play_hosts.
	unlistedUntilRescued
	// unlisted stays out for the rest of the play.
	unlisted
	// lost is out of later plays too, even if a rescue section lets it finish this one.
	lost
)

// presence says what a meta task has ended for a host.
type presence uint8

const (
	present presence = iota
	endedRole
	endedPlay
)

// Next is what the enclosing blocks have for a host that fails.
type Next uint8

const (
	// Nothing follows a failure: the host is lost.
	Nothing Next = iota
	// Always sections follow, but no rescue.
	Always
	// Rescue takes the host back in.
	Rescue
)

// Active reports whether the host runs the next task.
func (s State) Active() bool { return s.flow == running && s.followsPlay() }

func (s State) followsPlay() bool { return s.presence == present && !s.unreachable }

// Ended reports whether the play is over for the host.
func (s State) Ended() bool { return s.presence == endedPlay }

// Listed reports whether ansible_play_hosts has the host.
func (s State) Listed() bool { return s.standing == listed && !s.unreachable && !s.Ended() }

// Unreachable reports whether the host could not be reached, in this play or an earlier one.
func (s State) Unreachable() bool { return s.unreachable }

// Lost reports whether the host counts towards max_fail_percentage.
func (s State) Lost() bool { return s.standing == lost }

// Failed reports, between batches, whether a failure keeps the host out of later plays.
func (s State) Failed() bool { return s.flow == failing || s.Lost() }

// Rescued reports, between batches, whether a host that is lost has finished its last batch in good order.
func (s State) Rescued() bool { return s.flow == running && s.Lost() }

// StartPlay forgets all but that the host has failed or is unreachable.
func (s State) StartPlay() State {
	if s.Failed() {
		return State{flow: failing, standing: unlistedUntilRescued, unreachable: s.unreachable}
	}
	return State{unreachable: s.unreachable}
}

// EndBatch lists the host for the later batches of the play, unless it has failed.
func (s State) EndBatch() State {
	if s.presence = present; s.Failed() {
		return s.lower(unlistedUntilRescued)
	}
	s.standing = listed
	return s
}

func (s State) lower(to standing) State {
	s.standing = max(s.standing, to)
	return s
}

// Fail is for a task that has failed on the host itself.
func (s State) Fail(next Next) State {
	s.flow = failing
	switch next {
	case Rescue:
		return s
	case Always:
		return s.lower(unlistedUntilRescued)
	}
	return s.lower(lost)
}

// FailWithRunOnce is for a host on whose behalf a run_once task has failed.
func (s State) FailWithRunOnce() State { return s.failWithAnother().lower(unlisted) }

// FailFatally is for a host that another's failure takes with it, as under any_errors_fatal.
func (s State) FailFatally() State { return s.failWithAnother().lower(lost) }

func (s State) failWithAnother() State {
	switch {
	case s.Ended():
	case s.flow == running:
		s.flow = failing
	default:
		s.misses++
	}
	return s
}

// Stop fails the host past any rescue or always section, as max_fail_percentage does. One that had ended the play is spared.
func (s State) Stop() State {
	if s.unreachable {
		return s
	}
	if s.flow == running && !s.Ended() {
		s.flow = failing
	}
	return s.EndPlay()
}

// BecomeUnreachable takes the host out of the run, past any rescue or always section.
func (s State) BecomeUnreachable() State {
	s.unreachable = true
	return s
}

// EnterRescue reports whether the host runs a block's rescue section.
// inBlock says that its last task stands directly in that block, not in a block or include within it.
func (s State) EnterRescue(inBlock bool) (State, bool) {
	if s.flow == running {
		return s, false
	}
	s, enters := s.enter(inBlock)
	if enters && s.standing == unlistedUntilRescued {
		s.standing = listed
	}
	return s, enters
}

// Held is the failure that a host has set aside for an always section. It is zero for none.
type Held int

// EnterAlways reports whether the host runs a block's always section. If so, LeaveAlways must follow.
func (s State) EnterAlways(inBlock bool) (State, Held, bool) {
	failed := s.flow == failing
	s, enters := s.enter(inBlock)
	if !enters || !failed {
		return s, 0, enters
	}
	s.held++
	return s, Held(s.held), true
}

func (s State) enter(inBlock bool) (State, bool) {
	if s.misses > 0 && inBlock {
		s.misses--
		return s, false
	}
	if s.misses = 0; s.followsPlay() {
		s.flow = running
	}
	return s, s.followsPlay()
}

// LeaveAlways takes up the failure that was set aside, unless errors have been cleared since.
func (s State) LeaveAlways(failure Held) State {
	if failure > 0 && s.held >= int(failure) {
		s.flow, s.held = failing, int(failure)-1
	}
	return s
}

// ClearErrors lets the host into later plays again. One that is lost sits out the rest of this play,
// and one that is on its way to a rescue or always section goes on from there.
func (s State) ClearErrors() State {
	switch {
	case s.flow == running:
	case s.Lost():
		s.flow, s.presence = running, endedPlay
	default:
		s.flow = cleared
	}
	s.standing, s.unreachable, s.held = listed, false, 0
	return s
}

// EndPlay is for end_host, end_batch and end_play.
func (s State) EndPlay() State {
	s.presence = endedPlay
	return s
}

// EndRole has the host skip all steps until LeaveRole.
func (s State) EndRole() State {
	s.presence = max(s.presence, endedRole)
	return s
}

// LeaveRole is for the end of the role that the host has ended.
func (s State) LeaveRole() State {
	if s.presence == endedRole {
		s.presence = present
	}
	return s
}
