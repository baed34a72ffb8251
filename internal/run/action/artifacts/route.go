// Package artifacts has the actions that fetch files and images once, for all hosts.
package artifacts

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"muster/internal/artifact"
	"muster/internal/artifact/origin"
	"muster/internal/artifact/registry"
	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/run/action"
)

// The values of muster_fetch_via that name no host.
const (
	ViaHosts      = "hosts"
	ViaController = "controller"
)

// first returns the first artifact of a type that a task names. A task whose arguments are invalid names none:
// it is to fail in the module's own words, with nothing fetched.
func first[A module.Artifact](t *action.Task) (found A, ok bool) {
	if all := Named[A](t); all != nil {
		return all[0], t.Traits().Accepts(t.Args)
	}
	return found, false
}

// Named returns the artifacts of a type that a task's arguments name.
func Named[A module.Artifact](t *action.Task) (found []A) {
	for _, named := range t.Traits().Artifacts(t.Args) {
		if named, ok := named.(A); ok {
			found = append(found, named)
		}
	}
	return found
}

// Via returns who fetches for a task: ViaHosts, ViaController or the name of a host.
func Via(t *action.Task) (string, error) {
	via, err := ViaSetting(t)
	if via == ViaHosts && t.Artifacts.Pinned() {
		via = ViaController
	}
	return via, err
}

// ViaSetting is Via as it would be without a lock file.
func ViaSetting(t *action.Task) (string, error) {
	set, found, err := t.ActingVariable("muster_fetch_via")
	if err != nil {
		return "", err
	}
	via := t.Config.FetchVia
	if found && set != value.None {
		via = value.Text(set)
	}
	if via == "localhost" {
		return ViaController, nil
	}
	return cmp.Or(via, ViaHosts), nil
}

// UseOf says who asks, and along which route. via is not ViaHosts, which here means the controller.
func UseOf(t *action.Task, via string) (artifact.Use, error) {
	use := artifact.Use{Host: cmp.Or(t.DelegateTo, t.Host), Asker: t.Host, Task: t.Event, Hidden: t.NoLog}
	use.Mask = SecretsOf(t.Traits().Traits, t.Args).After(t.Bus.Mask)
	for _, entry := range t.Env {
		if isProxySetting(entry) {
			use.Route.Env = append(use.Route.Env, entry)
		}
	}
	if via == ViaHosts || via == ViaController {
		return use, nil
	}
	if _, _, known := t.HostInventory(via); !known {
		return use, diag.Errorf(t.Event.Pos, "cannot fetch through %s, which is not in the inventory", via).
			WithHelp("--fetch-via and muster_fetch_via take hosts, controller or the name of a host.")
	}
	target, err := t.TargetOf(via)
	use.Route.Host, use.Route.Dial = via, dialFrom(t.Pool, via, target)
	return use, err
}

func isProxySetting(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return strings.HasSuffix(strings.ToLower(name), "_proxy")
}

// central returns how a task's artifact at host is fetched, or false when the task's host does that itself.
// obstacle, if any, is why no other can.
func central(t *action.Task, host, obstacle string) (artifact.Use, bool, error) {
	via, err := Via(t)
	if err != nil || via == ViaHosts {
		return artifact.Use{}, false, err
	}
	if origin.IsLoopback((&url.URL{Host: host}).Hostname()) {
		// The address means the task's host, which no other can stand in for.
		target, err := t.Target()
		if err != nil || via != ViaController || !target.IsLocal() && !origin.IsLoopback(target.Host) {
			return artifact.Use{}, false, err
		}
	}
	if obstacle != "" && t.Artifacts.Pinned() {
		return artifact.Use{}, false, fmt.Errorf("a lock file or a bundle cannot serve this task, because of %s", obstacle)
	} else if obstacle != "" {
		t.Warnf("Each host fetches for itself in this task, because of %s.", obstacle)
		return artifact.Use{}, false, nil
	}
	use, err := UseOf(t, via)
	return use, err == nil, err
}

// Machine is what `uname -s` and `uname -m` print.
type Machine struct{ System, Architecture string }

// Platform returns the machine as images name it.
func (m Machine) Platform() (string, error) {
	return registry.Platform(m.System + "/" + m.Architecture)
}

// MachineOf reads the facts of the host that acts, and asks the host when there are none.
func MachineOf(ctx context.Context, t *action.Task) (Machine, error) {
	gathered, _, err := t.ActingVariable("ansible_facts")
	if err != nil {
		return Machine{}, err
	}
	if facts, ok := gathered.(*value.Dict); ok && facts.Text("system") != "" && facts.Text("architecture") != "" {
		return Machine{facts.Text("system"), facts.Text("architecture")}, nil
	}
	session, err := t.Session(ctx)
	if err != nil {
		return Machine{}, err
	}
	answer, err := session.Exec(ctx, "uname -sm", nil)
	if err != nil {
		return Machine{}, err
	}
	// A login script may have printed something first.
	words := strings.Fields(answer.Stdout)
	if answer.RC != 0 || len(words) < 2 {
		return Machine{}, fmt.Errorf("cannot tell the host's platform: uname said %q", answer.Stderr)
	}
	return Machine{words[len(words)-2], words[len(words)-1]}, nil
}

// HostUse is the route of a task whose host fetches for itself.
func HostUse(t *action.Task) (artifact.Use, error) {
	use, err := UseOf(t, ViaController)
	if err != nil {
		return use, err
	}
	target, err := t.Target()
	if err == nil && !target.IsLocal() {
		use.Route.Host, use.Route.Dial = use.Host, dialFrom(t.Pool, use.Host, target)
	}
	return use, err
}
