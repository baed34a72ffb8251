package module

import (
	"reflect"

	"muster/internal/base/value"
)

// Traits are what the engine knows about a module without calling it. The zero value promises nothing.
type Traits struct {
	// Effect is the most that a call does, unless it has one of the options in Except. See EffectWith.
	Effect Effect
	Except []string

	// Forked modules may run the user's command, or change a package, a service or the running system.
	// Only a host that holds one of the run's forks gets that far.
	Forked bool
	// Downloads says that a module needs a fork to make a request, though not to write a file.
	Downloads bool
	// Stoppable modules only read or wait, so a call may be stopped at any point.
	// A call of any other module runs to its end, even when nobody waits for it any more.
	Stoppable bool

	// ReturnsFacts says that results become variables, which the next item of a loop may read.
	// GathersFacts is for the module that finds all of a host's facts.
	ReturnsFacts, GathersFacts bool
	// RunsCommand modules run the user's command line, and can pass its output on as it is written.
	RunsCommand bool
	// OneOff, if set, reports whether a call with these finished arguments does its work again each time, as a command does.
	OneOff func(args *value.Dict) bool
	// UsesInterpreter modules are told the host's ansible_python_interpreter.
	UsesInterpreter bool

	// Delivery says who can fetch the module's artifacts.
	Delivery Delivery
	// Manager names the package manager whose downloads a call can make through package depot.
	// OnlyIndexes says that it installs none of the task's choosing.
	Manager     string
	OnlyIndexes bool
	// FetchesUnlisted says that a call may fetch something that Artifacts does not list.
	FetchesUnlisted bool

	// Args is the struct of the module's arguments, whose methods answer Artifacts, Files and Fact. It may be nil.
	Args reflect.Type

	// looks is set by LooksAhead, and tellsActs by LooksInTurn too.
	looks     func(*value.Dict) bool
	tellsActs bool
}

// Effect is what a call may change on the machines that it reaches.
type Effect uint8

// The effects, from the widest to the narrowest.
const (
	ChangesAnything Effect = iota
	// OnlyWritesFiles calls create, change or remove files. They run no program of the user's, and start or stop nothing.
	OnlyWritesFiles
	// OnlyReads calls change nothing, and never report a change.
	OnlyReads
)

// EffectWith returns the effect of a call with these arguments, which may be unrendered or hold unknown values.
func (t Traits) EffectWith(args *value.Dict) Effect {
	for _, option := range t.Except {
		given, _ := args.Get(option)
		_, unknown := value.FindUnknown(given)
		if on, isFlag := value.ParseBool(given); unknown || on || !isFlag && value.Truthy(given) {
			return ChangesAnything
		}
	}
	return t.Effect
}

// MayNeedFork reports whether a call can end with NeedsFork.
func (t Traits) MayNeedFork() bool { return t.Forked || t.Downloads }

// OnlyReads sets that effect.
func (m *Module) OnlyReads() *Module {
	m.Traits.Effect = OnlyReads
	return m
}

// OnlyWritesFiles sets that effect, for the calls that have none of the options in except.
func (m *Module) OnlyWritesFiles(except ...string) *Module {
	m.Traits.Effect, m.Traits.Except = OnlyWritesFiles, except
	return m
}

// Forked sets that trait. A plan that predicts a change is then applied only with a fork.
// Steps, and whatever else needs one, must call NeedFork.
func (m *Module) Forked() *Module {
	m.Traits.Forked = true
	return m
}

// Downloads sets that trait.
func (m *Module) Downloads() *Module {
	m.Traits.Downloads = true
	return m
}

// Stoppable sets that trait.
func (m *Module) Stoppable() *Module {
	m.Traits.Stoppable = true
	return m
}

// ReturnsFacts sets that trait.
func (m *Module) ReturnsFacts() *Module {
	m.Traits.ReturnsFacts = true
	return m
}

// GathersFacts sets that trait, and ReturnsFacts.
func (m *Module) GathersFacts() *Module {
	m.Traits.GathersFacts = true
	return m.ReturnsFacts()
}

// RunsCommand sets that trait, and OneOff.
func (m *Module) RunsCommand() *Module {
	m.Traits.RunsCommand = true
	return m.OneOffIf(Always)
}

// OneOffIf sets the trait OneOff.
func (m *Module) OneOffIf(holds func(args *value.Dict) bool) *Module {
	m.Traits.OneOff = holds
	return m
}

// Always is a OneOff that holds for every call.
func Always(*value.Dict) bool { return true }

// UsesInterpreter sets that trait.
func (m *Module) UsesInterpreter() *Module {
	m.Traits.UsesInterpreter = true
	return m
}

// Delivered says who can fetch the module's artifacts, when that is not the host alone.
func (m *Module) Delivered(by Delivery) *Module {
	m.Traits.Delivery = by
	return m
}

// Manages sets the trait Manager.
func (m *Module) Manages(manager string) *Module {
	m.Traits.Manager = manager
	return m
}

// ReadsIndexesOf sets the traits Manager and OnlyIndexes.
func (m *Module) ReadsIndexesOf(manager string) *Module {
	m.Traits.OnlyIndexes = true
	return m.Manages(manager)
}
