package preflight

import (
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/depot"
	"muster/internal/run/action/packages"
)

// PackageCall is a task on one host that takes packages by name.
type PackageCall struct {
	depot.Call
	// Depot is nil if the host would fetch for itself.
	Depot *packages.Depot
	// Inputs are further ones for the survey.
	Inputs map[string]module.Input
	// Env is what is known of the task's `environment`.
	Env []string
	// Unsettled is an earlier task after which a package that is missing now may be there.
	Unsettled *value.Unknown
}

// Package is one of a call's.
type Package struct {
	*PackageCall
	// Place is its index among the call's findings.
	Place int
	// Local says that the host has it, or a repository on its own disk has.
	Local bool
}
