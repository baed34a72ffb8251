package content

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
)

// Action is what a task names: a module, an action plugin, or both.
type Action struct {
	// Name is the full name after redirects, such as ansible.builtin.copy. It is in ansible.legacy when Local.
	Name string
	// ModulePath and ActionPath are empty where there is no such file, as when no ansible-core is installed.
	ModulePath, ActionPath string
	// ModuleName and ActionName are the full names of those files.
	ModuleName, ActionName string
	// Local is set when either comes from library/ or action_plugins/.
	Local bool
}

// ResolveAction finds a task's action, searching the collections of the `collections` keyword for a short name.
// It reports deprecations, and fails for a removed action.
func (f *Finder) ResolveAction(name string, collections []string) (Action, bool, error) {
	if slices.Contains(f.Rejected, name) {
		return Action{}, false, fmt.Errorf("couldn't resolve module/action '%s', since it is on the module_rejectlist of %s", name, f.RejectedBy)
	}
	// ARA's own plugins need its callback in their process, so muster's serve even where they are installed.
	const ara = "recordsansible.ara."
	if short := strings.TrimPrefix(name, ara); short == "ara_record" || short == "ara_label" || short == "ara_playbook" {
		return Action{Name: ara + short}, true, nil
	}
	const own = "muster.builtin"
	if short, full := strings.CutPrefix(name, own+"."); (short == "artifact" || short == "image") && (full || slices.Contains(collections, own)) {
		return Action{Name: own + "." + short}, true, nil
	}
	module, hasModule, err := f.resolve(Modules, name, collections)
	if err != nil {
		return Action{}, false, err
	}
	if module.action != "" {
		name = module.action
	}
	plugin, hasPlugin, err := f.resolve(Actions, name, collections)
	if err != nil && !module.Local {
		return Action{}, false, err
	}
	var action Action
	if hasModule {
		action = Action{Name: module.Name, ModuleName: module.Name, ModulePath: module.Path, Local: module.Local}
	}
	if hasPlugin {
		action.ActionName, action.ActionPath = plugin.Name, plugin.Path
		// A module keeps its own name only where its routing names the action for it.
		if collection, _, _ := fqcn.Split(module.Name); module.action == "" || collection == fqcn.Builtin || plugin.Local {
			action.Name = plugin.Name
		}
		action.Local = action.Local || plugin.Local
	}
	return action, hasModule || hasPlugin, nil
}

// BypassesHostLoop reports whether an action plugin asks to run for the first host of a batch only.
func (f *Finder) BypassesHostLoop(action Action) bool {
	bypasses, _ := f.bypassing.get(action.ActionPath, func() (bool, error) {
		source, err := os.ReadFile(action.ActionPath)
		return regexp.MustCompile(`(?m)^\s+BYPASS_HOST_LOOP\b[^=\n]*= *True`).Match(source), err
	})
	return bypasses
}

// MissingCollection returns the collection that would have to be installed for a plugin's name to resolve, or "".
func (f *Finder) MissingCollection(kind Kind, name string) string {
	if _, _, full := fqcn.Split(name); !full {
		name = fqcn.Builtin + "." + name
	}
	plugin, found, _ := f.follow(kind, name, nil)
	collection, _, _ := fqcn.Split(plugin.Name)
	if _, installed := f.CollectionDir(collection); found || installed || collection == fqcn.Builtin {
		return ""
	}
	return collection
}

// ActionGroup returns the full names of the actions in a module_defaults group, given without "group/".
func (f *Finder) ActionGroup(name string) ([]string, error) {
	if _, _, full := fqcn.Split(name); !full {
		name = fqcn.Builtin + "." + name
	}
	actions, found, err := f.groupMembers(name, map[string]bool{})
	if err == nil && !found {
		err = fmt.Errorf("could not resolve the module_defaults group %s", name)
	}
	slices.Sort(actions)
	return slices.Compact(actions), err
}

func (f *Finder) groupMembers(name string, seen map[string]bool) (actions []string, found bool, err error) {
	if seen[name] {
		return nil, true, nil
	}
	seen[name] = true
	collection, resource, _ := fqcn.Split(name)
	routing, err := f.routingOf(collection)
	if err != nil {
		return nil, false, err
	}
	group, found := routing.Groups[resource]
	if !found {
		group, found = routing.Groups[name]
	}
	for _, fault := range group.Faults {
		if f.checksGroups {
			f.Warn.Warnf(diag.Pos{}, "Invalid metadata was found for action_group %s while loading module_defaults. %s", name, fault)
		}
	}
	qualify := func(name string) string {
		if _, _, full := fqcn.Split(name); full {
			return name
		}
		return collection + "." + name
	}
	for _, member := range group.Actions {
		// Listing a deprecated or removed action in a group is no use of it.
		if action, ok, _ := f.quiet().ResolveAction(qualify(member), nil); ok {
			actions = append(actions, action.Name)
		}
	}
	for _, extended := range group.Extends {
		more, _, err := f.groupMembers(qualify(extended), seen)
		if err != nil {
			return nil, false, err
		}
		actions = append(actions, more...)
	}
	return actions, found, nil
}
