package action

import (
	"context"

	"muster/internal/base/value"
	"muster/internal/connect/remote/ahead"
	"muster/internal/connect/remote/turn"
	"muster/internal/host/module"
	"muster/internal/project/content"
)

// Forked returns an action that takes a fork, once it is connected, for the whole of its work.
// An action that only calls modules needs none of its own.
func Forked(a Action) Action {
	run := a.Run
	a.Run = func(ctx context.Context, t *Task) (*value.Dict, error) {
		if err := t.connectAndTakeFork(ctx); err != nil {
			return nil, err
		}
		return run(ctx, t)
	}
	return a
}

// connectAndTakeFork keeps the hosts that are slow to answer from holding the forks.
func (t *Task) connectAndTakeFork(ctx context.Context) error {
	if _, err := t.Session(ctx); err != nil {
		return err
	}
	return turn.Of(ctx).TakeFork(ctx)
}

// ForkedPython makes Python modules and action plugins wait for a fork, since what they do cannot be known.
type ForkedPython struct{ Python }

// RunModule implements Python.
func (p ForkedPython) RunModule(ctx context.Context, t *Task, found content.Action, req *module.Request) (*value.Dict, error) {
	if traits := t.TraitsOf(found); traits.Effect != module.OnlyReads || !traits.ReturnsFacts {
		if err := t.connectAndTakeFork(ctx); err != nil {
			return nil, err
		}
	}
	return p.Python.RunModule(ctx, t, found, req)
}

// RunAction implements Python.
func (p ForkedPython) RunAction(ctx context.Context, t *Task, found content.Action) (*value.Dict, error) {
	own := turn.Of(ctx)
	if err := own.TakeFork(ctx); err != nil {
		return nil, err
	}
	// Over a plugin's connection, the module is running for as long as the action is.
	call := turn.Stoppable
	if t.neededPlugin() != nil {
		call = turn.Working
	}
	end, err := own.Begin(call)
	if err != nil {
		return nil, err
	}
	defer end()
	if call == turn.Working {
		own.Sending()
	}
	// The plugin's own calls must not be answered from before it began, either.
	t.NoteEffect(ahead.Python)
	defer t.NoteEffect(ahead.Python)
	return p.Python.RunAction(ctx, t, found)
}
