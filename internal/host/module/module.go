package module

import (
	"context"
	"reflect"
	"slices"

	"muster/internal/base/value"
)

// Module is a native module. Make one with Define.
type Module struct {
	// Name is the full name, such as ansible.builtin.file.
	Name   string
	Traits Traits

	args        reflect.Type
	plan        func(context.Context, *Host, reflect.Value) (Plan, error)
	noCheckMode bool

	raw     func(context.Context, *Host, *Request) (*value.Dict, error)
	release func()
}

// Define makes a module from its planning function. A is a struct of arguments, as Bind describes.
//
// Planning only reads, and only planning may hand the case over with UsePython.
func Define[A any](name string, plan func(context.Context, *Host, A) (Plan, error)) *Module {
	return &Module{
		Name:   name,
		Traits: Traits{Args: reflect.TypeFor[A]()},
		args:   reflect.TypeFor[A](),
		plan: func(ctx context.Context, h *Host, args reflect.Value) (Plan, error) {
			return plan(ctx, h, args.Interface().(A))
		},
	}
}

// WithoutCheckMode marks a module that is skipped in check mode, before it plans.
func (m *Module) WithoutCheckMode() *Module {
	m.noCheckMode = true
	return m
}

// SupportsCheckMode reports whether the module runs in check mode.
func (m *Module) SupportsCheckMode() bool { return !m.noCheckMode }

// Options lists what the module accepts.
func (m *Module) Options() []Option { return specOf(m.args).options() }

// Hides reports whether the option of this name or alias has no_log.
func (m *Module) Hides(name string) bool {
	return slices.ContainsFunc(specOf(m.args).fields, func(f field) bool { return f.NoLog && (f.Name == name || slices.Contains(f.Aliases, name)) })
}

// CheckNames returns an *ArgError when args hold an option that the module lacks.
// It reads no values, so args may be raw. name is the module as the task wrote it.
func (m *Module) CheckNames(name string, args *value.Dict) error {
	return specOf(m.args).checkNames(name, args)
}

// Plan is what a module found, and what it would do about it.
type Plan struct {
	// Result is the predicted outcome, and the answer in check mode.
	Result Result
	// Diff is called only for --diff, before Apply. One Diff is reported as a mapping, and several as a list.
	Diff func() []Diff
	// Apply makes the change and may correct the prediction. It is nil when there is nothing to do.
	Apply func(context.Context, *Result) error

	rehearses bool
}

// Steps is the plan of a module that cannot predict its outcome, because what it finds depends on what it has
// already done. Unlike any other Apply, run is called in check mode too, and must then change nothing.
func Steps(data any, run func(context.Context, *Result) error) Plan {
	return Plan{Result: Result{Data: data}, Apply: run, rehearses: true}
}

// Result is a module's outcome.
type Result struct {
	Changed bool `key:"changed"`
	Skipped bool `key:"skipped,omitempty"`
	// Msg is left out when empty. A module that reports an empty one declares it in Data.
	Msg string `key:"msg,omitempty"`
	// Facts become ansible_facts: a tagged struct, a map or a *value.Dict.
	Facts any `key:"ansible_facts,omitempty"`
	// Data holds the module's own keys: a tagged struct (see value.From), a map or a *value.Dict.
	// It is read after Apply, which can fill it in through a pointer.
	Data any
}

// Diff is one before-and-after comparison. Each side is text, a tagged struct or a mapping.
type Diff struct {
	Before       any    `key:"before,omitempty"`
	After        any    `key:"after,omitempty"`
	BeforeHeader string `key:"before_header,omitempty"`
	AfterHeader  string `key:"after_header,omitempty"`
	// Prepared is a ready-made difference, shown as it is.
	Prepared string `key:"prepared,omitempty"`
}

// Report is the plan of a module that has nothing to change.
func Report(data any) Plan { return Plan{Result: Result{Data: data}} }

// Dict returns the result as `register` would hold it.
func (r Result) Dict() *value.Dict {
	return addKeys(addKeys(value.NewDict(), r), r.Data)
}

func addKeys(to *value.Dict, data any) *value.Dict {
	if keys, ok := value.From(data).(*value.Dict); ok {
		to.Update(keys)
	}
	return to
}
