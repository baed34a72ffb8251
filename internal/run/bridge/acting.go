package bridge

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"muster/internal/base/value"
	"muster/internal/run/action"
)

// actingVariables reads settings of the host that acts, and keeps the first error.
type actingVariables struct {
	task *action.Task
	err  error
}

func (a *actingVariables) get(name string) value.Value {
	v, found, err := a.task.ActingVariable(name)
	if a.err == nil {
		a.err = err
	}
	if !found || err != nil || value.IsOmit(v) {
		return value.None
	}
	return v
}

func (a *actingVariables) text(name, fallback string) string {
	if v := a.get(name); value.Truthy(v) {
		return strings.TrimSpace(value.Text(v))
	}
	return fallback
}

func (a *actingVariables) number(name string, fallback int) int {
	n, err := strconv.Atoi(a.text(name, strconv.Itoa(fallback)))
	if err != nil && a.err == nil {
		a.err = fmt.Errorf("%s must be a whole number: %w", name, err)
	}
	return n
}

func actingHost(t *action.Task) string { return cmp.Or(t.DelegateTo, t.Host) }
