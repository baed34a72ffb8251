package module

import "errors"

// NeedsFork is why a request with NoFork was declined. Nothing was changed, and it is to be sent again with a fork.
const NeedsFork = "the host has to wait for a fork"

// HasFork reports whether NeedFork would let the call go on.
func (h *Host) HasFork() bool { return !h.req.NoFork && !h.req.Trial && !h.req.Ahead }

// NeedFork ends a call that holds no fork, with an error that the module must return. It comes before the first change.
// The call starts over once it has one, so it never acts on what it saw before the wait.
func (h *Host) NeedFork() error {
	if h.HasFork() || h.req.Ahead {
		return h.Act(HasWork)
	}
	h.needsFork = true
	return errors.New(NeedsFork)
}
