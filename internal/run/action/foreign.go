package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"muster/internal/base/value"
	"muster/internal/connect/remote"
)

// neededPlugin returns the connection or become plugin that keeps the task from running natively, if there is one.
func (t *Task) neededPlugin() *remote.PluginError {
	_, err := t.Target()
	needed, _ := errors.AsType[*remote.PluginError](err)
	return needed
}

// runOverPlugin leaves the whole task to ansible-core, which opens the connection itself.
func (t *Task) runOverPlugin(ctx context.Context, needed *remote.PluginError) (*value.Dict, error) {
	t.UsedPython = cmp.Or(t.UsedPython, needed.Error())
	found, _, err := t.Content.ResolveAction(t.Action.Name, nil)
	if err != nil {
		return nil, err
	}
	if t.Content.Core() != nil && found.ModulePath == "" && found.ActionPath == "" {
		return nil, fmt.Errorf("%s has no Python version, and %w", t.CalledAs, needed)
	}
	t.usesSource()
	result, err := t.Python.RunAction(ctx, t, found)
	if err == nil {
		AddLines(result)
	}
	return result, err
}
