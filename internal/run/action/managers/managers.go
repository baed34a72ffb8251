// Package managers holds the package, dnf and service actions, which choose a module by the host's facts.
package managers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/depot"
	"muster/internal/host/module/download"
	"muster/internal/host/module/services"
	"muster/internal/run/action"
	"muster/internal/run/action/pymodule"
)

// packageArgs are the options that name a download, whichever manager the host turns out to have.
type packageArgs struct {
	pymodule.PackageArgs
	Deb         string `arg:"deb" fetch:"names"`
	UpdateCache bool   `arg:"update_cache"`
}

func (a packageArgs) Makes() []module.Thing {
	things := append(a.PackageArgs.Makes(), module.Things(module.Package, a.Deb)...)
	if a.UpdateCache {
		things = append(things, module.Thing{Kind: module.Index})
	}
	return things
}

func (a packageArgs) Artifacts() []module.Artifact {
	if a.Removes() {
		return nil
	} else if a.Deb == "" {
		return append(a.PackageArgs.Artifacts(), depot.Wanted{})
	}
	return download.IfURL("deb", download.File{Request: download.Get(a.Deb, true)})
}

// Package runs the module of the host's package manager.
func Package() action.Action {
	traits := action.Traits{Traits: module.Traits{Args: reflect.TypeFor[packageArgs](), Delivery: module.ByMusterIfPinned}}
	return action.Action{Traits: traits, Run: action.Catching(runPackage), Delegates: true, OnlyCalls: true, Async: true}
}

// Service runs the module of the host's init system.
func Service() action.Action {
	return action.Action{Traits: action.Like(services.Service()), Run: action.Catching(runService), Delegates: true, OnlyCalls: true, Async: true}
}

func runPackage(ctx context.Context, t *action.Task) (*value.Dict, error) {
	name, err := PackageModule(ctx, t)
	if err != nil {
		return nil, err
	}
	return delegate(ctx, t, name)
}

// PackageModule returns the module that does a `package` task, from whose arguments it takes `use`.
func PackageModule(ctx context.Context, t *action.Task) (string, error) {
	name := takeUse(t)
	if name == "" {
		preferred, _, err := t.ActingVariable("ansible_package_use")
		if err != nil {
			return "", err
		}
		name, _ = value.AsString(preferred)
	}
	name, err := orFact(ctx, t, name, "pkg_mgr")
	if err != nil {
		return "", err
	}
	if name == "" || name == "auto" {
		return "", errors.New(`Could not detect which package manager to use. Try gathering facts or setting the "use" option.`)
	}
	if !isModule(t, name) {
		return "", fmt.Errorf(`Could not find a matching action for the "%s" package manager.`, name)
	}
	return name, nil
}

func runService(ctx context.Context, t *action.Task) (*value.Dict, error) {
	name, err := orFact(ctx, t, strings.ToLower(takeUse(t)), "service_mgr")
	if err != nil {
		return nil, err
	}
	if !isModule(t, name) {
		name = "service"
	}
	if name == "systemd" {
		for _, option := range []string{"pattern", "runlevel", "sleep", "arguments", "args"} {
			if _, given := t.Args.Delete(option); given {
				t.Warnf(`Ignoring "%s" as it is not used in "%s"`, option, name)
			}
		}
	}
	return delegate(ctx, t, name)
}

// takeUse removes the `use` option, and returns it unless it leaves the choice open.
func takeUse(t *action.Task) string {
	use, _ := t.Args.Delete("use")
	if name, _ := value.AsString(use); !strings.EqualFold(name, "auto") {
		return name
	}
	return ""
}

// orFact returns name if there is one, and else a fact of the acting host, which it gathers if need be.
func orFact(ctx context.Context, t *action.Task, name, fact string) (string, error) {
	if name != "" {
		return name, nil
	}
	if known, err := knownFact(t, fact); err != nil || known != "" {
		return known, err
	}
	return gatherFact(ctx, t, fact)
}

func knownFact(t *action.Task, fact string) (string, error) {
	known, _, err := t.ActingVariable("ansible_facts")
	facts, _ := known.(*value.Dict)
	return facts.Text(fact), err
}

func gatherFact(ctx context.Context, t *action.Task, fact string) (string, error) {
	args := value.NewDict().Set("gather_subset", value.Strings([]string{"!all", "!min", fact})).Set("filter", value.String("ansible_"+fact))
	result, err := t.RunModule(ctx, action.Call{Module: "ansible.legacy.setup", Args: args})
	if err == nil && result.Flag("failed") {
		err = action.Refusef("Failed to fetch ansible_%s to determine the action backend: %s", fact, result.Text("msg"))
	}
	return result.Dict("ansible_facts").Text("ansible_" + fact), err
}

func isModule(t *action.Task, name string) bool {
	_, found, err := t.Content.ResolveAction(name, nil)
	return found && err == nil
}

// delegate runs the chosen module, with that module's own module_defaults under the task's options.
func delegate(ctx context.Context, t *action.Task, name string) (*value.Dict, error) {
	found, _, err := t.Content.ResolveAction(name, nil)
	if err != nil {
		return nil, err
	}
	defaults, err := t.ModuleDefaults(found.Name)
	if err != nil {
		return nil, err
	}
	args := cmp.Or(defaults, value.NewDict()).Copy().Update(t.Args)
	return t.RunModule(ctx, action.Call{Module: name, Args: args, Async: t.Async, Inputs: t.Supplied})
}
