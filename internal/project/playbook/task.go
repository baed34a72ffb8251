package playbook

import (
	"iter"
	"path/filepath"
	"slices"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/content"
)

// Step is a *Task or a *Block.
type Step interface{ isStep() }

// Block is a group of steps with error handling. The steps already hold what they inherit from it.
type Block struct {
	Body, Rescue, Always []Step
	// Role is set when the block is the whole of a role's tasks.
	Role *Role
	// Imported is set when the body is what an import_tasks or import_role stands for.
	Imported bool
}

// Kind tells the tasks that the engine carries out itself from those that run an action.
type Kind uint8

// The kinds of task. Imports leave no task behind.
const (
	ActionTask Kind = iota
	MetaTask
	IncludeTasks
	IncludeRole
)

// Task is one task, with raw values throughout. A nil Value is a keyword that was not given.
type Task struct {
	Context
	Pos  diag.Pos
	Kind Kind
	Name value.Str
	// Implicit tasks were added by muster, and are not shown.
	Implicit bool

	// Action is the name as written. Resolved is empty when that is a template.
	Action   value.Str
	Resolved content.Action
	Args     *value.Dict
	// ArgsTemplate is an `args` keyword that is one template.
	ArgsTemplate value.Value
	// RemovedOption is an option that Ansible has dropped. Fault is what it makes the task fail with, if anything.
	RemovedOption string
	Fault         error

	Loop *Loop

	// Register is that keyword when it is a name, and Projections when it maps names to expressions.
	Register    string
	Projections *value.Dict

	ChangedWhen, FailedWhen, Until []value.Value
	Retries, Delay, Async, Poll    value.Value
	Listen                         []string

	ownVars *value.Dict
	// passedOn is what the tasks of a dynamic include inherit, before `apply`.
	passedOn *Context
}

// OwnVars returns the variables that the task itself sets, and not a block or a role around it.
func (t *Task) OwnVars() *value.Dict { return t.ownVars }

// DelegatedTo returns a copy of the task that acts on another host.
func (t *Task) DelegatedTo(host string) *Task {
	delegated := *t
	delegated.set(DelegateTo, value.String(host), t.Pos)
	return &delegated
}

// RegisteredNames lists the variables that `register` sets.
func (t *Task) RegisteredNames() []string {
	if t.Register != "" {
		return []string{t.Register}
	}
	return t.Projections.Names()
}

// Registers reports whether `register` sets any variable.
func (t *Task) Registers() bool { return t.Register != "" || t.Projections.Len() > 0 }

func (t *Task) setRegister(v value.Value) error {
	switch v := v.(type) {
	case value.NoneType:
	case *value.Dict:
		t.Projections = v
		for _, name := range v.Keys() {
			if err := CheckVariableName(name); err != nil {
				return err
			}
		}
	default:
		t.Register = value.Text(v)
		return CheckVariableName(v)
	}
	return nil
}

// Loop is `loop` or `with_*`, and `loop_control`.
type Loop struct {
	Items value.Value
	// With names the lookup of a with_* loop.
	With string

	Var, IndexVar, Label, Pause, Extended, AllItems value.Value
	BreakWhen                                       []value.Value
}

func (*Task) isStep()  {}
func (*Block) isStep() {}

// Title returns the name under which the task is shown, given its rendered name.
func (t *Task) Title(name string) string {
	if t.Kind == IncludeRole {
		if name == "" {
			return t.Action.S + " : " + roleArgument(t.Args).S
		}
		return name
	}
	if name == "" {
		name = t.Action.S
	}
	if t.Role != nil {
		return t.Role.FullName() + " : " + name
	}
	return name
}

// Meta returns the action of a meta task.
func (t *Task) Meta() string {
	if t.Kind != MetaTask {
		return ""
	}
	return t.Args.Text(rawParams)
}

// SearchPath lists where the task's files are looked for: its roles, innermost first, its own folder and the playbook's.
func (t *Task) SearchPath(playbookDir string) []string {
	var path []string
	for role := t.Role; role != nil; role = role.Parent {
		path = append(path, role.Path)
	}
	if dir := filepath.Dir(t.Pos.Path()); filepath.IsAbs(dir) && !slices.Contains(path, dir) {
		path = append(path, dir)
	}
	if !slices.Contains(path, playbookDir) {
		path = append(path, playbookDir)
	}
	return path
}

// Tasks yields every task in steps, in order: rescue and always sections too, but not what dynamic includes would add.
func Tasks(steps []Step) iter.Seq[*Task] {
	return func(yield func(*Task) bool) { walk(steps, yield) }
}

func walk(steps []Step, yield func(*Task) bool) bool {
	for _, step := range steps {
		switch step := step.(type) {
		case *Task:
			if !yield(step) {
				return false
			}
		case *Block:
			if !walk(step.Body, yield) || !walk(step.Rescue, yield) || !walk(step.Always, yield) {
				return false
			}
		}
	}
	return true
}
