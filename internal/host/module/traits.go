package module

import "errors"

// Traits say how a module's calls are scheduled and stopped.
type Traits struct {
	// Forked modules may run the user's command, or change a package, a service or the running system.
	// Only a host that holds one of the run's forks gets that far.
	Forked bool
	// Downloads says that a module needs a fork to make a request, though not to write a file.
	Downloads bool
	// Stoppable modules only read or wait, so a call may be stopped at any point.
	// A call of any other module runs to its end, even when nobody waits for it any more.
	Stoppable bool
}

// MayNeedFork reports whether a call can end with NeedsFork.
func (t Traits) MayNeedFork() bool { return t.Forked || t.Downloads }

// Forked sets that trait. A plan that predicts a change is then applied only with a fork.
// Steps, and whatever else needs one, must call NeedFork.
func (m *Module) Forked() *Module {
	m.Traits.Forked = true
	return m
}

// Downloads sets that trait.
func (m *Module) Downloads() *Module {
	m.Traits.Downloads = true
	return m
}

// Stoppable sets that trait.
func (m *Module) Stoppable() *Module {
	m.Traits.Stoppable = true
	return m
}

// NeedsFork is why a request with NoFork was declined. Nothing was changed, and it is to be sent again with a fork.
const NeedsFork = "the host has to wait for a fork"

// HasFork reports whether NeedFork would let the call go on.
func (h *Host) HasFork() bool { return !h.req.NoFork }

// NeedFork ends a call that holds no fork, with an error that the module must return. It comes before the first change.
// The call starts over once it has one, so it never acts on what it saw before the wait.
func (h *Host) NeedFork() error {
	if h.HasFork() {
		return nil
	}
	h.needsFork = true
	return errors.New(NeedsFork)
}
