// Package preflight describes what a run would fetch, and whether it could. Package find makes a Survey from
// a rehearsal, package check gives its wants their outcomes, and package summary reports on it.
package preflight

import (
	"muster/internal/artifact"
	"muster/internal/artifact/repository"
	"muster/internal/artifact/store"
	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/module"
	"muster/internal/host/module/git"
	"muster/internal/run/action/artifacts"
	"muster/internal/run/engine/rehearsal"
	"muster/internal/run/event"
)

// Survey is all that a rehearsal found.
type Survey struct {
	Wants    []*Want
	Gaps     []rehearsal.Gap
	Variants []Variants
	Foreign  []ForeignPull
	// Unserved are fetches that have no reference to check, such as a package manager's command.
	Unserved []*Want
	// Actions are the full names of those that a host comes to.
	Actions []string
	// Pinned says that it matters what a bundle cannot bring, and Offline that the run is refused for it.
	Pinned, Offline bool
}

// Variants is a run_once task that differs between hosts.
type Variants struct {
	Task        string
	Pos         diag.Pos
	Mode        string
	Description string
}

// ForeignPull is an image that a delegate pulls for one platform, in a task of hosts that have another: the want's HostPlatform.
type ForeignPull struct {
	*Want
	Delegate string
	Hosts    []string
}

// Want is one reference of one task on one host.
type Want struct {
	store.Ref
	// One of these says how to ask for it, unless the outcome needed no asking.
	File  *artifacts.File
	Image *artifact.ImageRequest
	Repo  *git.Repository
	// RepoClient fetches a Repo that is served.
	RepoClient repository.Client
	Package    *Package
	// Manager is set for a package by name, and for a manager's indexes.
	Manager string
	// Recorded says that the lock answers for that manager.
	Recorded bool
	// AsksService marks a request whose answer is not saved, which may well go to a service of the same site.
	AsksService bool

	Task  *event.Task
	Host  string
	NoLog bool
	// Secrets are in the reference, or near it.
	Secrets artifacts.Secrets
	// Use is the route that the request would take, and Target the host that acts.
	Use    artifact.Use
	Target remote.Target
	// HostPlatform is empty when it is not known.
	HostPlatform string
	Variables    []Variable
	// Holder names the variable, or the part of one, that has the whole reference. It tells apart what no_log hides.
	Holder string
	// MayBeHandedOn marks an image that is only pulled, for a platform that the task has not fixed.
	MayBeHandedOn bool

	// Condition is what decides whether the reference is fetched. It is nil for one that will be.
	Condition *value.Unknown
	Tolerated bool
	// Unless lists the states of the host in which the task would not fetch it.
	Unless module.Unless
	// Served says that muster would fetch it, and hand it to the host.
	Served bool
	// Obstacle, if any, is why not even a lock file has it served, as in "because of ...".
	Obstacle string
	// Unlockable marks what is checked but never locked: content that is expected to change,
	// and what a host serves to itself.
	Unlockable bool
	// Otherwise is the outcome in place of a failure that would prove nothing.
	Otherwise *Outcome

	Outcome Outcome
}

// Variable is one that went into a reference.
type Variable struct {
	Name, Value string
	// Source is the kind of place that set it, such as "role defaults".
	Source string
	Pos    diag.Pos
	// Plain says that the value is a version or a CPU, which no_log need not hide.
	Plain bool
}

// Verdict is the answer for one reference. It is empty until that has been checked.
type Verdict string

// The verdicts.
const (
	Found         Verdict = "found"
	Missing       Verdict = "missing"
	WrongPlatform Verdict = "not for this platform"
	Unverified    Verdict = "cannot verify"
	Unknown       Verdict = "unknown until run"
	// Made is for an image that an earlier task builds, loads or pushes.
	Made Verdict = "made by the run"
)

// Definite reports whether the verdict is a failure beyond doubt.
func (v Verdict) Definite() bool { return v == Missing || v == WrongPlatform }

// Outcome is a verdict and the grounds for it.
type Outcome struct {
	Verdict Verdict
	// Reason is a word or two, such as "denied", and Detail the whole cause.
	Reason, Detail string
	// Awaits names the task that an Unknown or Made reference waits on.
	Awaits *value.Unknown
	// Digest is known for an image, and for a file that was fetched.
	Digest                 string
	NearestTags, Platforms []string
	// Entries, when set, are what a lock file lists for the want, such as a repository and its submodules.
	Entries []store.Entry
	// Obstacle names a part of the want that has turned out not to be served.
	Obstacle string
}

// Verified reports whether the run is known to get what it wants.
func (w *Want) Verified() bool { return w.Outcome.Verdict == Found || w.Outcome.Verdict == Made }

// Blocks reports whether the want keeps the run from starting. Under strict, doubt does too.
func (w *Want) Blocks(strict bool) bool {
	return !w.Verified() && (strict || w.Outcome.Verdict.Definite() && w.Condition == nil && !w.Tolerated)
}

// Private reports whether no_log forbids to show or store the address. An image's name is no secret there.
func (w *Want) Private() bool { return w.NoLog && w.Kind != store.Image }

// EludesLock reports whether the run is sure to need the want, although it could not be had for a lock file.
func (w *Want) EludesLock() bool {
	return !w.Unlockable && w.Condition == nil && !w.Tolerated && w.Outcome.Verdict != Unknown && !w.Verified()
}
