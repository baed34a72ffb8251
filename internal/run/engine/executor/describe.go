package executor

import (
	"cmp"
	"context"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/run/engine/keyword"
)

// Describe returns the task as the variable ansible_failed_task has it: every keyword, with its default if the task
// does not set it.
func (x *Execution) Describe(ctx context.Context) *value.Dict {
	t, o, it := x.Task(), x.Outcome, x.newItem(ctx, nil, nil)
	about := x.describeInherited(it)
	own := func(name, kind string, raw value.Value, fallback any) {
		about.Set(name, cmp.Or(it.Keywords().Own(name, kind, raw), raw, value.From(fallback)))
	}
	own("retries", "int", t.Retries, nil)
	own("delay", "float", t.Delay, float64(defaultDelay))
	own("async", "int", t.Async, 0)
	own("async_val", "int", t.Async, 0)
	own("poll", "int", t.Poll, x.Env.Config.PollInterval)
	defaults := value.NewList()
	for _, entry := range t.ModuleDefaults {
		defaults.Append(value.NewDict().Set(entry.Key, entry.Args))
	}
	about.Set("name", value.String(x.Env.Title(it.Eval, t.Name))).Set("action", t.Action).Set("args", cmp.Or(o.Args, t.Args)).
		Set("_resolved_action", textOrNone(t.Resolved.Name)).Set("register", textOrNone(t.Register)).
		Set("tags", value.Strings(x.Step.Event.Tags)).Set("collections", value.Strings(t.Collections)).Set("module_defaults", defaults).
		Set("when", value.NewList(t.When...)).Set("until", value.NewList(t.Until...)).
		Set("changed_when", value.NewList(t.ChangedWhen...)).Set("failed_when", value.NewList(t.FailedWhen...))
	if t.Projections != nil {
		about.Set("register", t.Projections)
	}
	loop := cmp.Or(t.Loop, &playbook.Loop{})
	about.Set("loop_with", textOrNone(loop.With)).Set("loop_control", describeLoopControl(loop))

	// These stay as they are written until something reads them.
	written := value.NewDict().Set("vars", t.OwnVars().Copy()).Set("loop", cmp.Or(loop.Items, value.None)).
		Set("environment", value.NewList(t.Environment...))
	if t.Loop == nil && len(t.Environment) > 0 {
		if environment, err := it.renderedEnvironment(); err == nil {
			written.Set("environment", value.Mark(value.NewList(environment), value.Unsafe))
		}
	}
	if x.Env.Profile.FailedTaskIsUnsafe {
		written = value.Mark(written, value.Unsafe).(*value.Dict)
	}
	return value.Mark(about, value.Unsafe).(*value.Dict).Copy().Update(written)
}

func (x *Execution) describeInherited(it *Item) *value.Dict {
	settings, about := x.Env.Config, value.NewDict()
	type meaning struct {
		kind     string
		fallback any
	}
	meanings := map[playbook.Keyword]meaning{
		playbook.AnyErrorsFatal: {"bool", settings.AnyErrorsFatal}, playbook.Become: {"bool", settings.Become},
		playbook.BecomeMethod: {"str", settings.BecomeMethod}, playbook.CheckMode: {"bool", x.Env.Check},
		playbook.Connection: {"str", settings.Transport}, playbook.DelegateFacts: {"bool", nil}, playbook.Diff: {"bool", x.Env.Diff},
		playbook.IgnoreErrors: {"bool", nil}, playbook.IgnoreUnreachable: {"bool", nil}, playbook.NoLog: {"bool", settings.NoLog},
		playbook.Notify: {"raw", nil}, playbook.Port: {"int", nil}, playbook.RunOnce: {"bool", nil},
		playbook.Throttle: {"int", 0}, playbook.Timeout: {"int", settings.TaskTimeout},
	}
	for name := range playbook.Keywords {
		k := it.Keywords()
		v := k.Inherited(name, cmp.Or(meanings[name].kind, "str"))
		if k.Err != nil {
			v = it.Task.Setting(name).Value
		} else if v != nil && name == playbook.Notify {
			v = value.Strings(keyword.Texts(v))
		}
		about.Set(name.String(), cmp.Or(v, value.From(meanings[name].fallback)))
	}
	return about
}

func describeLoopControl(loop *playbook.Loop) *value.Dict {
	or := func(v value.Value, fallback any) value.Value { return cmp.Or(v, value.From(fallback)) }
	return value.NewDict().Set("loop_var", or(loop.Var, "item")).Set("index_var", or(loop.IndexVar, nil)).Set("label", or(loop.Label, nil)).
		Set("pause", or(loop.Pause, 0.0)).Set("extended", or(loop.Extended, nil)).Set("extended_allitems", or(loop.AllItems, true)).
		Set("break_when", value.NewList(loop.BreakWhen...))
}

func textOrNone(text string) value.Value {
	if text == "" {
		return value.None
	}
	return value.String(text)
}
