package system

import (
	"context"

	"muster/internal/host/module"
)

// step is a part of a change.
type step func(context.Context) error

// planOf returns the plan that takes steps in order, and reports a change when there are any.
func planOf(data any, steps []step) module.Plan {
	if len(steps) == 0 {
		return module.Report(data)
	}
	return module.Plan{Result: module.Result{Changed: true, Data: data}, Apply: func(ctx context.Context, _ *module.Result) error {
		for _, take := range steps {
			if err := take(ctx); err != nil {
				return err
			}
		}
		return nil
	}}
}
