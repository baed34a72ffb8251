package managers

import (
	"context"
	"errors"
	"fmt"

	"muster/internal/base/value"
	"muster/internal/host/module/dnf"
	"muster/internal/run/action"
)

// backends maps what `use_backend` and the pkg_mgr fact may say to a module.
var backends = map[string]string{"dnf": "dnf", "dnf4": "dnf", "yum": "dnf", "yum4": "dnf", "dnf5": "dnf5"}

// Dnf runs the module for the release of dnf that the host has.
func Dnf() action.Action {
	return action.Action{Traits: action.Like(dnf.Dnf(dnf.Memory{})), Run: action.Catching(runDnf), Delegates: true, OnlyCalls: true, Async: true}
}

func runDnf(ctx context.Context, t *action.Task) (*value.Dict, error) {
	if t.Args.Has("use") && t.Args.Has("use_backend") {
		return nil, errors.New("parameters are mutually exclusive: ('use', 'use_backend')")
	}
	name := t.Args.Text("use") + t.Args.Text("use_backend")
	t.Args.Delete("use")
	t.Args.Delete("use_backend")
	var err error
	if name == "" || name == "auto" || name == "yum" {
		if name, err = knownFact(t, "pkg_mgr"); err != nil {
			return nil, err
		}
	}
	gathers := backends[name] == ""
	if gathers {
		if name, err = gatherFact(ctx, t, "pkg_mgr"); err != nil {
			return nil, err
		}
	}
	if backends[name] == "" {
		return nil, fmt.Errorf("Could not detect which major revision of dnf is in use, which is required to determine module backend. "+
			"The host's package manager is %s. Use the package module, or set use_backend to dnf4 or dnf5.", name)
	}
	result, err := t.RunModule(ctx, action.Call{Module: "ansible.legacy." + backends[name], Args: t.Args, Async: t.Async, Inputs: t.Supplied})
	if err == nil && gathers && t.DelegateTo == "" {
		result.Set("ansible_facts", value.NewDict().Set("pkg_mgr", value.String(name)))
	}
	return result, err
}
