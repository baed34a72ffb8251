package packages

import (
	"fmt"
	"maps"

	"muster/internal/base/credential"
	"muster/internal/host/module"
	"muster/internal/host/module/download"
	"muster/internal/host/module/git"
	"muster/internal/host/module/pip"
	"muster/internal/run/action"
	"muster/internal/run/action/artifacts"
)

// withCheckouts adds Checkouts to the inputs of a pip task.
func withCheckouts(t *action.Task, inputs map[string]module.Input) (map[string]module.Input, error) {
	repositories, files := artifacts.Named[git.Repository](t) != nil, artifacts.Named[download.File](t) != nil
	if t.Pins.Newer() && !t.Pins.Adds && t.ForcePython && (repositories || files) {
		return nil, fmt.Errorf("%s cannot serve the addresses of this task, because of --modules=python", t.Pins.Lock.Path)
	} else if inputs == nil && !repositories && (t.ForcePython || t.Async != nil) {
		// To be served, a task has to be native, and has to be waited for.
		return nil, nil
	}
	all, err := Checkouts(t)
	if all == nil {
		return inputs, err
	}
	maps.Copy(all, inputs)
	return all, nil
}

// Checkouts returns the inputs by which pip gets git repositories, if any. A requirements file on the host may name any.
func Checkouts(t *action.Task) (map[string]module.Input, error) {
	served, err := artifacts.NewRepositories(t, artifacts.Named[git.Repository](t)...)
	if served == nil {
		return nil, err
	}
	return served.Inputs(false, func(address string) (git.Repository, error) {
		wanted, isCheckout := pip.Checkout(address)
		if !isCheckout {
			return wanted, fmt.Errorf("%q is not a git repository's address", credential.MaskURL(address))
		}
		return wanted, nil
	}), nil
}
