// Package fleet gives package app real hosts: an inventory, a session's connections, and plays that run a role's steps.
package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"

	"muster/internal/app"
	"muster/internal/app/spec"
	"muster/internal/base/diag"
	"muster/internal/base/platform"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/module"
	"muster/internal/host/module/unit"
	"muster/internal/project/inventory"
	"muster/internal/run/engine/runonce"
	"muster/internal/run/event"
	"muster/internal/session"
)

// The inventory variables that describe a model.
const (
	ConstraintsVariable = "muster_model_constraints"
	BaseVariable        = "muster_model_base"
	rootVariable        = "muster_app_root"
	defaultRoot         = "/var/lib/muster/apps"
)

// maxProblems limits the hosts that one error lists.
const maxProblems = 10

// joinProblems makes one error of those of several hosts, a line each.
func joinProblems(problems []error) error {
	if len(problems) > maxProblems {
		problems = append(problems[:maxProblems], fmt.Errorf("and on %d more hosts", len(problems)-maxProblems))
	}
	return errors.Join(problems...)
}

// Fleet implements app.Fleet. It borrows the session's pool of connections, and never closes or resets one.
type Fleet struct {
	run  *session.Run
	pool *remote.Pool
	bus  *event.Bus
	// leftOut are the inventory's hosts that the limit keeps out of names.
	names, leftOut []string
	hosts          map[string]*host
	// workDir takes the unpacked roles.
	workDir  string
	memories map[*app.Rollout]*runonce.Memory
	locks    *locks
	// known holds the text of each record as it was last read or written, by place.
	known sync.Map
	// playing names the application whose steps ran last, and members is what they were shown.
	playing string
	members memberValues
}

// place is where a unit is, or could be.
type place struct{ host, application string }

type host struct {
	target remote.Target
	// root holds a folder for each application.
	root string
	// gathered says that its facts are among its variables.
	gathered bool
}

// Model implements app.Fleet, from the inventory alone.
func (f *Fleet) Model(ctx context.Context) (app.Model, error) {
	var first [2]string
	for i, name := range f.names {
		defaults, err := f.readHost(ctx, name)
		if err != nil {
			return app.Model{}, fmt.Errorf("%s: %w", name, err)
		}
		if i == 0 {
			first = defaults
		} else if defaults != first {
			return app.Model{}, diag.Errorf(diag.Pos{}, "%s and %s disagree on %s or %s", f.names[0], name, ConstraintsVariable, BaseVariable).
				WithHelp("A model has one value of each: set them for the group all.")
		}
	}
	constraints, err := spec.ParseConstraints(first[0])
	if err == nil && first[1] != "" {
		err = spec.CheckBase(first[1])
	}
	if err != nil {
		return app.Model{}, fmt.Errorf("the model's defaults: %w", err)
	}
	return app.Model{Hosts: f.names, LeftOut: f.leftOut, Constraints: constraints, Base: first[1]}, nil
}

// readHost notes how to reach a host, and returns what it says the model's constraints and base are.
func (f *Fleet) readHost(ctx context.Context, name string) (defaults [2]string, err error) {
	scope, target, err := f.run.Engine.Outside(ctx, f.run.Vars.Host(name), remote.Keywords{Become: true})
	if err != nil {
		return defaults, err
	}
	text := func(variable string) string {
		v, found, problem := f.run.Templates.Evaluator(ctx, scope).Variable(variable)
		if err = cmp.Or(err, problem); problem != nil || !found || value.IsNone(v) {
			return ""
		}
		return value.Text(v)
	}
	defaults, root := [2]string{text(ConstraintsVariable), text(BaseVariable)}, cmp.Or(text(rootVariable), defaultRoot)
	if err == nil && !path.IsAbs(root) {
		err = fmt.Errorf("%s is %q, which is not an absolute path", rootVariable, root)
	}
	f.hosts[name] = &host{target: target, root: root}
	return defaults, err
}

func (f *Fleet) dir(host, application string) string {
	return path.Join(f.hosts[host].root, application)
}

func (f *Fleet) call(ctx context.Context, host string, req *module.Request) (*value.Dict, error) {
	connected, err := f.pool.Session(ctx, f.hosts[host].target)
	if err != nil {
		return nil, err
	}
	response, err := connected.Call(ctx, req)
	switch {
	case err != nil:
		return nil, err
	case response.Declined != "":
		return nil, fmt.Errorf("it cannot be a unit: muster has no native support for %s", response.Declined)
	case response.Result.Flag("failed"):
		return nil, errors.New(response.Result.Text("msg"))
	}
	return response.Result, nil
}

func request(name string, args map[string]any) *module.Request {
	return &module.Request{Module: name, Args: value.From(args).(*value.Dict)}
}

// each calls work for all hosts at once, and gathers their errors into one.
func each(doing string, hosts []string, work func(i int, host string) error) error {
	problems := make([]error, len(hosts))
	var working sync.WaitGroup
	for i, host := range hosts {
		working.Go(func() {
			if err := work(i, host); err != nil {
				problems[i] = fmt.Errorf("cannot %s on %s: %w", doing, host, err)
			}
		})
	}
	working.Wait()
	err := joinProblems(slices.DeleteFunc(problems, func(err error) bool { return err == nil }))
	if _, lost := errors.AsType[*remote.UnreachableError](err); lost {
		return diag.Errorf(diag.Pos{}, "%w:\n%w", app.ErrUnknownHosts, err).
			WithHelp("Any of them may hold a unit. To go on without one, leave it out with --limit.")
	}
	return err
}

// Units implements app.Fleet.
func (f *Fleet) Units(ctx context.Context, name string) (map[string][]*app.Unit, error) {
	byHost := make([]map[string]*app.Unit, len(f.names))
	err := each("read the units", f.names, func(i int, host string) (err error) {
		byHost[i], err = f.unitsOf(ctx, host, name)
		for name, u := range byHost[i] {
			f.known.Store(place{host, name}, recordText(u))
		}
		return err
	})
	all := map[string][]*app.Unit{}
	for _, units := range byHost {
		for name, u := range units {
			all[name] = append(all[name], u)
		}
	}
	return all, err
}

func (f *Fleet) unitsOf(ctx context.Context, host, name string) (map[string]*app.Unit, error) {
	result, err := f.call(ctx, host, request(unit.ReadName, map[string]any{"root": f.hosts[host].root, "name": name}))
	if err != nil {
		return nil, err
	}
	units := map[string]*app.Unit{}
	for name, text := range result.Dict("records").Fields() {
		record, err := app.ParseRecord(value.Text(text))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", unit.RecordPath(f.dir(host, name)), err)
		}
		busy := slices.ContainsFunc(result.List("busy").Items(), func(v value.Value) bool { return value.Text(v) == name })
		units[name] = &app.Unit{Host: host, Record: *record, Busy: busy}
	}
	return units, nil
}

// Machines implements app.Fleet.
func (f *Fleet) Machines(ctx context.Context, hosts []string) (map[string]spec.Machine, error) {
	var mu sync.Mutex
	machines := map[string]spec.Machine{}
	err := each("gather facts", hosts, func(_ int, host string) error {
		subset := []string{"!all", "!min", "platform", "distribution", "hardware"}
		result, err := f.call(ctx, host, request("ansible.builtin.setup", map[string]any{"gather_subset": subset}))
		if err == nil {
			machine := machineOf(result.Dict("ansible_facts"))
			f.run.Vars.ReadInventory(func(inv *inventory.Inventory) {
				machine.Groups = append(inv.GroupNames(inv.Host(host)), inventory.All)
			})
			mu.Lock()
			defer mu.Unlock()
			machines[host] = machine
		}
		return err
	})
	return machines, err
}

func machineOf(facts *value.Dict) spec.Machine {
	number := func(name string) int {
		v, _ := facts.Get(name)
		n, _ := v.(value.Int)
		return int(n)
	}
	return spec.Machine{
		Base:  spec.BaseOf(facts.Text("ansible_distribution"), facts.Text("ansible_distribution_version")),
		Arch:  platform.FromUname(facts.Text("ansible_system"), facts.Text("ansible_machine")).Arch,
		Cores: number("ansible_processor_nproc"), MemoryMB: number("ansible_memtotal_mb"),
	}
}

// Save implements app.Fleet. It also removes the files of revisions that a unit has left behind.
func (f *Fleet) Save(ctx context.Context, name string, units []*app.Unit) error {
	return each("record the unit of "+name, app.HostsOf(units), func(i int, host string) error {
		keep := []string{}
		for _, setup := range units[i].Setups() {
			keep = append(keep, setup.FilesKey())
		}
		return f.write(ctx, host, name, recordText(units[i]), keep)
	})
}

// recordText is "" for no unit.
func recordText(u *app.Unit) string {
	if u == nil {
		return ""
	}
	text, _ := json.MarshalIndent(u.Record, "", "  ") // a record is only text, numbers and booleans
	return string(text) + "\n"
}

// Forget implements app.Fleet.
func (f *Fleet) Forget(ctx context.Context, name string, units []*app.Unit) error {
	return each("forget the unit of "+name, app.HostsOf(units), func(_ int, host string) error {
		return f.write(ctx, host, name, "", []string{})
	})
}

func (f *Fleet) write(ctx context.Context, host, name, record string, keep []string) error {
	// Without the lock, what is there may be someone else's by now.
	if f.locks.lost(place{host, name}) != nil {
		return app.ErrLockLost
	}
	f.known.Store(place{host, name}, record)
	_, err := f.call(ctx, host, request(unit.WriteName, map[string]any{
		"dir": f.dir(host, name), "holder": f.locks.holder, "record": record, "keep": keep,
	}))
	return err
}
