package session

import (
	"context"
	"errors"

	"muster/internal/base/diag"
	"muster/internal/run/event"
)

// ErrDrift ends a run under FailOnChange that has found something to change.
var ErrDrift = errors.New("some hosts differ from what the playbook asks for")

// CheckFailOnChange refuses that option outside check mode, where a forgotten --check would change the hosts.
func (o Options) CheckFailOnChange() error {
	if o.FailOnChange && !o.Check {
		return OptionsError{&diag.Error{Err: errors.New("--fail-on-change needs --check."), Help: "Add --check, which changes nothing, and says what would change."}}
	}
	return nil
}

// sumUpDrift shows what a check has found, and returns how the run ends. err is how it would end otherwise,
// and cutShort says that it has not come to the recap of its last playbook.
func (r *Run) sumUpDrift(ctx context.Context, err error, cutShort bool) error {
	summary, excused := r.drift.Summary(r.Engine.Unfinished())
	if summary.CutShort = summary.CutShort || cutShort; summary.Hosts == 0 && err != nil {
		return err
	}
	// An error is shown first, so that the summary is the end.
	err = Conclude(ctx, r.console, err)
	bus := r.Services.Bus
	bus.Emit(summary)
	switch {
	case len(summary.Drifted) > 0:
		if bus.Emit(event.Label{Name: "drift"}); err == nil || excused && errors.Is(err, ErrHostsFailed) {
			return ShownError{ErrDrift}
		}
	case summary.Hosts == 0:
		return &diag.Error{Err: errors.New("--fail-on-change has nothing to go by, since no task came to any host."), Help: "Check the inventory, --limit and --tags."}
	}
	return err
}
