// Package app deploys applications to the hosts of a model. A Request is checked against the catalog and the units'
// records to give a Plan, and only a whole Plan is rolled out. The records on the hosts are the only state.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"muster/internal/app/catalog"
	"muster/internal/app/spec"
	"muster/internal/base/value"
)

// Operation is what a Request asks for.
type Operation string

// The operations.
const (
	// Deploy makes a new application, or finishes making it.
	Deploy Operation = "deploy"
	// Preview plans a Deploy as if nothing were deployed, which is so when Terraform replaces an application.
	Preview Operation = "preview"
	// Refresh moves to what the channel holds now. Update moves only when the request names another channel or revision.
	Refresh  Operation = "refresh"
	Update   Operation = "update"
	Rollback Operation = "rollback"
	Remove   Operation = "remove"
	// Relate and Unrelate concern two applications. Asked again, either only finishes what is left.
	Relate   Operation = "relate"
	Unrelate Operation = "unrelate"
)

// Request is a change to one application. What is left at zero stays as it is, or takes its default.
type Request struct {
	Operation Operation
	// Name is the application's in the model, and Source its name in the catalog.
	Name, Source     string
	Catalog, Channel string
	Revision         int
	Base             string

	Config map[string]string
	// Reset lists options that return to their defaults. With WholeConfig, all do that are not in Config.
	Reset       []string
	WholeConfig bool
	// Secrets names options of Config to treat as secret, though their revision may not.
	Secrets []string
	// ConfigUnknown checks all else, for a plan that is made before the config is known.
	ConfigUnknown bool

	Constraints *string
	Units       int
	// MakeUp stands in for Units. It adds units up to that number as far as hosts fit, and removes none.
	MakeUp int
	// Serial is how many running units change at once.
	Serial int
	// Force forgets the units without running their remove step.
	Force bool

	// Endpoint, of Name, and Other are the ends of a Relate or an Unrelate.
	Endpoint string
	Other    End
}

// Model is an inventory, with the defaults of its applications.
type Model struct {
	// LeftOut are the inventory's hosts that a limit keeps out of Hosts.
	Hosts, LeftOut []string
	Constraints    spec.Constraints
	Base           string
}

// Address is where other units reach a host.
type Address struct {
	Text string
	// Secret says that it came from a vault.
	Secret bool
}

// The errors that have an exit code of their own.
var (
	ErrStepFailed  error = statusError{"step failed", 2}
	ErrTooFewHosts error = statusError{"too few hosts", 3}
	// ErrUnknownHosts is a failure to learn about the hosts, as opposed to something wrong with a request.
	ErrUnknownHosts error = statusError{"the model's hosts are not available", 4}
)

// ErrLockLost says that another controller could now change the application too.
var ErrLockLost = errors.New("the lock was lost")

// statusError is a session.StatusError.
type statusError struct {
	text   string
	status int
}

func (e statusError) Error() string   { return e.text }
func (e statusError) ExitStatus() int { return e.status }

// Unit is a host's part in an application.
type Unit struct {
	Host    string
	Address Address
	Record
	// Busy says that a controller holds the application's lock on the host.
	Busy bool
}

// Job is one unit's part in a step.
type Job struct {
	Host    string
	Address Address
	Setup   *Setup
	Build   *catalog.Build
	View    *View
	Rollout *Rollout
	// Config is typed, and has the defaults, as do the Params of an action.
	Config, Params *value.Dict
	// Previous is the revision that was last installed, or 0.
	Previous int
}

// Fleet is the hosts of a model. It connects to one only when a method needs it.
type Fleet interface {
	Model(ctx context.Context) (Model, error)
	// Lock keeps other controllers from changing the application, until the Fleet's owner closes it.
	Lock(ctx context.Context, name string) error
	// CheckLocks returns an ErrLockLost that names the hosts where any lock has ended since, or nil.
	CheckLocks(name string) error
	// Units returns the units of the named application, or of all for "", by application and in the hosts' order.
	Units(ctx context.Context, name string) (map[string][]*Unit, error)
	Machines(ctx context.Context, hosts []string) (map[string]spec.Machine, error)
	// Addresses returns one for each host, also with an error.
	Addresses(ctx context.Context, hosts []string) ([]Address, error)
	// Render returns the data of some endpoints for each job.
	Render(ctx context.Context, name string, jobs []Job, endpoints []string) ([]map[string]Data, error)
	// Save stores the units' records, and Forget removes them with the units' files.
	Save(ctx context.Context, name string, units []*Unit) error
	Forget(ctx context.Context, name string, units []*Unit) error
	// Prepare finds the faults of a build's role that can be found without a host.
	Prepare(name string, step spec.Step, build *catalog.Build) error
	// Run runs a step on some units at once, and returns the hosts where it did not succeed.
	Run(ctx context.Context, name string, step spec.Step, jobs []Job) (failed []string, err error)
	// Act runs an action on one unit, and returns what it gave to set_stats, or ErrStepFailed.
	Act(ctx context.Context, name string, step spec.Step, job Job) (*value.Dict, error)
}

// Manager plans and rolls out changes. It closes nothing that it is given.
type Manager struct {
	Fleet Fleet
	// Catalog returns the catalog at a location, or the default one for "".
	Catalog func(location string) (*catalog.Catalog, error)
	// OnSecret hears the value of each option that is secret, or named like a credential.
	OnSecret func(string)
}

func (r *Request) check() error {
	_, channelErr := spec.ParseChannel(r.Channel)
	err := cmp.Or(spec.CheckName(r.Name), channelErr)
	if r.relates() {
		err = cmp.Or(err, spec.CheckName(r.Other.Application))
	}
	if r.Base != "" {
		err = cmp.Or(err, spec.CheckBase(r.Base))
	}
	if r.Constraints != nil {
		_, constraintsErr := spec.ParseConstraints(*r.Constraints)
		err = cmp.Or(err, constraintsErr)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Config)) {
		if slices.Contains(r.Reset, name) {
			err = cmp.Or(err, fmt.Errorf("the config option %s is both set and reset", name))
		}
	}
	return err
}

func (r *Request) deploys() bool { return r.Operation == Deploy || r.Operation == Preview }

func (r *Request) relates() bool { return r.Operation == Relate || r.Operation == Unrelate }

// locate gives the units their addresses.
func (m *Manager) locate(ctx context.Context, stacks ...*stack) error {
	var units []*Unit
	for _, s := range stacks {
		for _, d := range s.applications {
			units = append(units, d.units...)
		}
	}
	hosts := union(HostsOf(units), nil)
	addresses, err := m.Fleet.Addresses(ctx, hosts)
	for _, u := range units {
		i, _ := slices.BinarySearch(hosts, u.Host)
		u.Address = addresses[i]
	}
	return err
}

// goalOf returns the goal that counts among some units, of which there must be one.
func goalOf(units []*Unit) Goal {
	return slices.MaxFunc(units, func(a, b *Unit) int { return cmp.Compare(a.Goal.Serial, b.Goal.Serial) }).Goal
}

// HostsOf returns the names of the units' hosts.
func HostsOf(units []*Unit) []string {
	hosts := make([]string, len(units))
	for i, u := range units {
		hosts[i] = u.Host
	}
	return hosts
}

func those(units []*Unit, wanted func(*Unit) bool) []*Unit {
	return slices.DeleteFunc(slices.Clone(units), func(u *Unit) bool { return !wanted(u) })
}
