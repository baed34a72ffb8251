package action

import (
	"slices"
	"strings"

	"muster/internal/artifact/cmdline"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/command"
	"muster/internal/host/module/download"
	"muster/internal/host/module/images"
	"muster/internal/project/content"
	"muster/internal/run/action/pymodule"
)

// Traits are what the engine knows about a task's action without running it. They include those of a module.
type Traits struct {
	module.Traits
	Purpose Purpose

	// StoresArguments says that the action only keeps its arguments, so it can run while they are unknown,
	// but for those in MustKnow. See Awaits.
	StoresArguments bool
	MustKnow        []string
	// MaySetAnyVariable says that a result may define variables which Fact does not name.
	MaySetAnyVariable bool

	// FreeForm actions take words without a key as an argument, although these are no command line.
	FreeForm bool
	// RendersSource says that `src` is a template, which the action renders with the task's variables.
	RendersSource bool
	// WritesOnController says that `dest` is on the controller, wherever the task acts.
	WritesOnController bool
}

// Purpose picks out the actions whose whole work is on the run's own variables and output.
type Purpose uint8

// The purposes.
const (
	// Acts is for all other actions and modules.
	Acts Purpose = iota
	// GathersFacts is for setup and gather_facts.
	GathersFacts
	// SetsVariables is for set_fact: each argument becomes a variable.
	SetsVariables
	// LoadsVariables is for include_vars, whose variables rank below those of set_fact.
	LoadsVariables
	// ChangesInventory is for add_host and group_by.
	ChangesInventory
	// Checks is for assert and fail.
	Checks
	// Prints is for debug. What it shows is never a fact, even under the name ansible_facts.
	Prints
)

// SetsHostVariables reports whether the result's ansible_facts are plain variables of the host.
func (p Purpose) SetsHostVariables() bool { return p == SetsVariables || p == LoadsVariables }

// OnlySets reports whether the action only sets variables or changes the inventory.
func (p Purpose) OnlySets() bool { return p.SetsHostVariables() || p == ChangesInventory }

// OnlyChecksOrPrints reports whether the action leaves nothing behind but its result.
func (p Purpose) OnlyChecksOrPrints() bool { return p == Checks || p == Prints }

// Awaits returns an unknown argument without which the action cannot run.
func (t Traits) Awaits(args *value.Dict) (value.Unknown, bool) {
	if !t.StoresArguments {
		return value.FindUnknown(args)
	}
	for option, v := range args.Fields() {
		if slices.Contains(t.MustKnow, option) {
			if awaits, unknown := value.FindUnknown(v); unknown {
				return awaits, true
			}
		}
	}
	return value.Unknown{}, false
}

// Fetches reports whether a task with these finished arguments downloads or unpacks something.
func (t Traits) Fetches(args *value.Dict) bool {
	if use := t.Files(args); use.Kind.Fetches() || t.Downloads && use.Outputs != nil {
		return true
	}
	return slices.ContainsFunc(t.Artifacts(args), func(a module.Artifact) bool {
		switch a := a.(type) {
		case download.File:
			return !a.Volatile
		case command.Line:
			return slices.ContainsFunc(cmdline.Of(a, nil), func(m cmdline.Mention) bool { return m.Verb == cmdline.Pull || m.Saved })
		case images.Pull, module.Unchecked:
			return true
		}
		return false
	})
}

// IsOneOff reports whether the task, were it to run twice, might do its work twice. Python code that muster does not know might.
func (t *Task) IsOneOff() bool {
	if t.Action.Local || t.Modules[t.Action.Name] == nil && !t.hasNativeAction(t.Action) {
		return true
	}
	holds := t.Traits().OneOff
	return holds != nil && holds(t.Args)
}

// Like returns the traits of an action that does what a native module does.
func Like(m *module.Module) Traits { return Traits{Traits: m.Traits} }

// TraitsOf returns the traits of a resolved name: those of its native action, or of its native module, or else
// what package pymodule knows. The zero Action, as of a name that is still a template, has none.
func (s *Services) TraitsOf(found content.Action) Traits {
	var traits Traits
	if a, ok := s.Actions[found.Name]; ok {
		traits = a.Traits
	} else if m := s.Modules[found.Name]; m != nil {
		traits = Like(m)
	} else {
		traits = s.pythonTraits(found)
	}
	if traits.GathersFacts {
		traits.Purpose = GathersFacts
	}
	// The user's own code has taken the place of the builtin module or action.
	if found.Local {
		traits.Effect, traits.MaySetAnyVariable = module.ChangesAnything, true
	}
	return traits
}

func (s *Services) pythonTraits(found content.Action) Traits {
	traits := Traits{Traits: pymodule.Traits(found.Name)}
	short := fqcn.Short(found.Name)
	// Modules that return facts are named for it by convention. A collection's action plugin may set anything.
	traits.MaySetAnyVariable = strings.Contains(short, "fact") || found.ActionPath != "" && strings.Contains(short, ".")
	if shadowed := s.Modules[fqcn.Builtin+"."+short]; shadowed != nil {
		traits.GathersFacts = shadowed.Traits.GathersFacts
	}
	return traits
}
