package jinja

import (
	"context"

	"muster/internal/base/value"
)

// This file serves the plugins that run in another process, and ask for parts of their operands as they read them.

// externalTraits leave it to such a plugin to mind what is undefined or unknown in its operands.
func (e *Env) externalTraits(kind Kind, name string) traits {
	if e.IsExternal != nil && e.IsExternal(kind, name) {
		return external
	}
	return 0
}

// runExternal runs such a plugin. Its result has the marks of all that it read.
func (ev *Evaluator) runExternal(call *Call, op *operation, in value.Value, args Args) (value.Value, error) {
	earlier := ev.watch()
	v, err := op.run(call, in, args)
	read := ev.watched(earlier)
	if err != nil {
		return nil, err
	}
	if s, ok := v.(value.Str); ok {
		s.Marks &^= value.Trusted | value.Verbatim
		v = s
	}
	return ev.spread(v, read), nil
}

// Under has the evaluation go on under ctx, which must derive from its own, until restore is called.
func (ev *Evaluator) Under(ctx context.Context) (restore func()) {
	before := ev.ctx
	ev.ctx = ctx
	return func() { ev.ctx = before }
}

// Announce has secret texts searched for in output, where they may turn up without their marks.
func (ev *Evaluator) Announce(secrets ...value.Value) { ev.announce(secrets...) }

// ScopeOf returns the variables that a dict such as `vars` or `hostvars[name]` shows, and nil for any other.
func ScopeOf(dict *value.Dict) value.Scope {
	mapping, _ := dict.Source().(scopeMapping)
	return mapping.scope
}
