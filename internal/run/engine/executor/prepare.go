package executor

import (
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/run/action"
	"muster/internal/run/engine/keyword"
	"muster/internal/template/jinja"
)

// Prepare renders all that the action needs.
func (it *Item) Prepare() (*action.Task, action.Action, error) {
	t, o := it.Task, &it.Outcome
	task := &action.Task{
		Services: it.Env.Services, Link: it, Action: t.Resolved, CalledAs: t.Action.S, Collections: t.Collections, Event: it.Step.Event,
		Host: it.Host.Name, Eval: it.Eval, NoLog: o.NoLog, SearchPath: it.Step.SearchPath,
	}
	if t.Role != nil {
		task.RolePath = t.Role.Path
	}
	chosen, err := it.chooseAction(task)
	if err == nil {
		err = it.readKeywords(task)
	}
	if err == nil && !chosen.Local {
		task.Env, err = it.environment()
	}
	if err == nil {
		task.Args, err = it.arguments(task.Action.Name, chosen)
	}
	if err == nil && it.Env.Compares {
		it.askForDiff(task, chosen)
	}
	o.Purpose, o.Args = chosen.Traits.Purpose, task.Args
	return task, chosen, err
}

// chooseAction resolves an action whose name is a template.
func (it *Item) chooseAction(task *action.Task) (action.Action, error) {
	if task.Action.Name != "" {
		return it.Step.Action, nil
	}
	name, err := it.Eval.Resolve(it.Task.Action)
	if err != nil {
		return action.Action{}, err
	}
	task.CalledAs = value.Text(name)
	var found bool
	if task.Action, found, err = it.Env.Content.ResolveAction(task.CalledAs, task.Collections); err == nil && !found {
		err = diag.Errorf(it.Task.Action.Pos(), "Cannot resolve '%s' to an action or module.", task.CalledAs)
	}
	return it.Env.Choose(task.Action), err
}

func (it *Item) readKeywords(task *action.Task) error {
	o, k := &it.Outcome, it.Keywords()
	if err := it.findDelegate(it.Eval); err != nil {
		return err
	}
	if o.Delegate != nil {
		task.DelegateTo, o.DelegateFacts = o.delegateName, k.Flag(playbook.DelegateFacts, false)
	}
	task.Check, task.Diff = k.Flag(playbook.CheckMode, it.Env.Check), k.Flag(playbook.Diff, it.Env.Diff)
	o.showDiff, o.Notify = task.Diff, keyword.Texts(k.Inherited(playbook.Notify, "raw"))
	return k.Err
}

// knowsDelegate finds the delegate, if there is one, for a variable that is read before the task is prepared.
func (it *Item) knowsDelegate() bool {
	eval := it.Env.Jinja.Evaluator(it.Ctx, it.Visible)
	eval.PureOnly = it.Eval.PureOnly
	err := it.findDelegate(eval)
	it.marks |= eval.Touched()
	return err == nil
}

// findDelegate renders delegate_to, unless that has been done.
func (it *Item) findDelegate(eval *jinja.Evaluator) error {
	if it.Outcome.Delegate != nil || it.Task.Setting(playbook.DelegateTo) == nil {
		return nil
	}
	k := it.Env.Keywords(eval, &it.Task.Context)
	it.unconnected = true
	delegate := k.Inherited(playbook.DelegateTo, "str")
	if it.unconnected = false; delegate == nil {
		return k.Err
	}
	name := value.Text(delegate)
	if name == "" {
		setting := it.Task.Setting(playbook.DelegateTo)
		if !jinja.IsTemplate(value.Text(setting.Value)) {
			return nil
		}
		return diag.Errorf(setting.Pos, `Empty hostname produced from delegate_to: "%s"`, value.Text(setting.Value))
	}
	o := &it.Outcome
	o.delegateName, o.Delegate = name, it.Env.Vars.Delegate(name)
	o.delegateVia = it.delegateAddress()
	return nil
}

// delegateAddress is only for show. An address that cannot be rendered is reported when the connection is made.
func (it *Item) delegateAddress() string {
	address, found, err := it.ActingVariable("ansible_host")
	if !found || err != nil {
		return ""
	}
	if !it.Env.Profile.ShowsLocalDelegateAddress {
		if target, err := it.TargetOf(it.Outcome.delegateName); err != nil || target.IsLocal() {
			return ""
		}
	}
	return value.Text(address)
}

// environment renders the task's `environment` as NAME=value.
func (it *Item) environment() ([]string, error) {
	if len(it.Task.Environment) == 0 {
		return nil, nil
	}
	merged, err := it.renderedEnvironment()
	env := make([]string, 0, merged.Len())
	for name, v := range merged.Fields() {
		it.Env.Bus.Give(it.Step.Event, v)
		env = append(env, name+"="+value.Text(v))
	}
	return env, err
}

func (it *Item) renderedEnvironment() (*value.Dict, error) {
	merged := value.NewDict()
	for _, raw := range it.Task.Environment {
		entries, isDict := raw.(*value.Dict)
		if !isDict {
			entries = value.NewDict().Set("", raw)
		}
		for key, entry := range entries.All() {
			rendered, err := it.Eval.Resolve(entry)
			switch dict, _ := rendered.(*value.Dict); {
			case err != nil && it.mayLackFacts(err), value.IsOmit(rendered):
			case err != nil:
				k := it.Keywords()
				k.Fail("environment", value.PosOf(entry), err)
				return nil, k.Err
			case isDict:
				merged.SetKey(key, rendered)
			case dict != nil:
				merged.Update(dict)
			case value.Truthy(rendered):
				it.Env.Warnf(value.PosOf(raw), "could not parse environment value, skipping: %s", value.Text(raw))
			}
		}
	}
	return merged, nil
}

// mayLackFacts lets a play's environment refer to the host's own before it has been gathered.
func (it *Item) mayLackFacts(err error) bool {
	return jinja.IsUndefined(err) && (it.Task == it.Step.Play.Gather || strings.Contains(err.Error(), "ansible_env"))
}
