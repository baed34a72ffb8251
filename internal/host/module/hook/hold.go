package hook

import (
	"context"
	"io"

	"muster/internal/host/module"
)

// HoldName is a module that keeps a desk open for a command which the agent does not run, as that of `raw`.
// It asks ReadyInput with the path of the hook, and ends when that has been answered.
const (
	HoldName   = "muster.internal.hold_hooks"
	ReadyInput = "hook ready"
)

// Hold is the module of HoldName.
func Hold() *module.Module {
	return module.Define(HoldName, func(_ context.Context, h *module.Host, _ struct{}) (module.Plan, error) {
		return module.Plan{Result: module.Result{Changed: true}, Apply: func(ctx context.Context, _ *module.Result) error {
			desk, err := Open(ctx, h)
			if err != nil {
				return err
			}
			defer desk.Close()
			over, err := h.Ask(ctx, ReadyInput, desk.Program)
			if err != nil {
				return err
			}
			defer over.Close()
			_, err = io.Copy(io.Discard, over)
			return err
		}}, nil
	}).Forked()
}
