// Package jinja evaluates Jinja templates by Ansible's rules.
package jinja

import (
	"context"

	"muster/internal/base/compat"
	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/py"
	"muster/internal/template/jinja/syntax"
)

// Env is what all evaluations of a run share. It is safe for concurrent use, and must not be copied.
type Env struct {
	Profile *compat.Profile
	// Plugins supplies what Jinja2 itself lacks, and may replace its filters and tests. It may be nil.
	Plugins Plugins
	// IsExternal tells the filters and tests of Plugins that run in another process. It may be nil.
	IsExternal func(kind Kind, name string) bool
	// MissingHelp, if it is set, may know how to get a plugin that was not found.
	MissingHelp func(name string) string
	Decrypt     func(value.Vaulted) (value.Str, error)
	Warn        diag.Warner
	// OnSecret hears what expressions make of secrets, so that it can be masked. It may be nil.
	OnSecret func(value.Value)
	// Secrets are the texts that the run masks. It may be nil.
	Secrets Secrets
	// Hushed reports whether a no_log task is at work. It may be nil.
	Hushed func() bool
	// Native is the jinja2_native setting, which only the classic profile reads.
	Native bool
	// AllowBrokenConditionals makes a condition that is not boolean a warning instead of an error.
	AllowBrokenConditionals bool
	// Load finds the files that a template in a playbook includes or imports, as FileOptions.Load does. It may be nil.
	Load func(name string) (*diag.Source, error)

	pureOnly bool

	templates   cache[string, *syntax.Template]
	files       cache[sourceKey, *syntax.Template]
	expressions cache[expressionKey, syntax.Node]
	filters     cache[string, *operation]
	tests       cache[string, *operation]
}

// Pure returns an environment like e, in which every evaluator is PureOnly.
func (e *Env) Pure() *Env {
	return &Env{
		Profile: e.Profile, Plugins: e.Plugins, Decrypt: e.Decrypt, Warn: e.Warn, OnSecret: e.OnSecret, Hushed: e.Hushed, Native: e.Native,
		AllowBrokenConditionals: e.AllowBrokenConditionals, Load: e.Load, Secrets: e.Secrets, pureOnly: true,
	}
}

// Secrets lets a template add to what the run masks, and mask a text itself.
type Secrets interface {
	AddSecret(text string)
	ReplaceSecrets(text, placeholder string) string
}

// Plugins finds plugins by the name that a template uses, short or full.
type Plugins interface {
	Filter(name string) (Filter, bool, error)
	Test(name string) (Test, bool, error)
	Lookup(name string) (Lookup, bool, error)
}

// Args are the arguments of a filter or test, after its input.
type Args = py.Args

// Filter computes a value from its input, which it must not change. Lists and dicts may be lazy.
//
// The evaluator deals with undefined and unknown values and spreads marks, so a filter need not. Only
// mandatory, ternary and type_debug are handed a *value.Undefined directly; others may meet one inside
// a container, and may copy it, ignore it or fail.
type Filter func(c *Call, in value.Value, args Args) (value.Value, error)

// Test answers a question about its input, on the same terms as a Filter.
type Test func(c *Call, in value.Value, args Args) (bool, error)

// Lookup is a lookup plugin. Its terms and options are finished values.
type Lookup struct {
	Run func(c *Call, terms []value.Value, options *value.Dict) ([]value.Value, error)
	// Pure lookups have no effects and no randomness.
	Pure bool
	// Lazy lookups take their terms and options unfinished, and mind what is undefined in them.
	Lazy bool
	// Awaits, which may be nil, hears of a use that cannot run because its terms or options are not known.
	Awaits func(*Call, value.Unknown)
}

// Call is the setting in which a plugin runs. It is valid until the plugin returns.
type Call struct {
	Ctx       context.Context
	Profile   *compat.Profile
	Warn      diag.Warner
	Evaluator *Evaluator
	Pos       diag.Pos
	// Tolerant says that the template goes on if a lookup fails.
	Tolerant bool
}
