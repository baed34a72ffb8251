package engine

import (
	"strings"
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/action"
	"muster/internal/template/jinja"
)

// item is one run of a task's action: the only one, or that for one item of its loop.
type item struct {
	*execution
	// local lays the loop's variables on a host's scope. It is nil outside a loop.
	local func(value.Scope) value.Scope
	// own is the host's variables with the loop's, and visible adds what the connection settings imply.
	own, visible value.Scope
	eval         *jinja.Evaluator
	outcome      outcome
	// loopFault is an error in the loop's list, which counts only if the task's condition holds.
	loopFault error
	attempted bool

	knownTarget *remote.Target
	ticket      *ticket
}

func (x *execution) newItem(local func(value.Scope) value.Scope, loopVars *value.Dict) *item {
	it := &item{execution: x, local: local, own: x.variables(), outcome: outcome{loopVars: loopVars, started: time.Now()}}
	if local != nil {
		it.own = local(it.own)
	}
	it.visible = &impliedVars{it}
	it.eval = x.Jinja.Evaluator(x.ctx, it.visible)
	return it
}

func (it *item) run() *outcome {
	o := &it.outcome
	hiding := it.keywords(it.eval, &it.task.Context)
	if o.noLog = hiding.flag(playbook.NoLog, it.Config.NoLog); hiding.err != nil {
		o.noLog = true
		it.warnf(it.task.Pos, "Invalid no_log value for task, output will be masked: %v", hiding.err)
	}
	if o.noLog {
		defer it.Bus.Hush()()
	}
	if err := it.carryOut(hiding.err); err != nil {
		o.unprepared = !it.attempted
		o.takeError(err, it.task.Pos, it.Profile.OlderTaskWording)
		if o.unprepared && it.eval.Touched().Has(value.Withheld) {
			it.Bus.GiveUsed(it.event)
		}
	}
	o.data = it.Bus.Echoes(it.event, o.data)
	if o.data.Flag("failed") || o.data.Flag("unreachable") {
		k := it.keywords(it.eval, &it.task.Context)
		o.ignoreErrors, o.ignoreUnreachable = k.flag(playbook.IgnoreErrors, false), k.flag(playbook.IgnoreUnreachable, false)
	}
	o.settle(it.Profile.FailuresWithoutException)
	it.marks |= it.eval.Touched()
	return o
}

func (it *item) carryOut(keywordFault error) error {
	if it.rehearsal != nil {
		it.rehearse()
		return nil
	}
	o := &it.outcome
	runs, culprit, err := it.conditionHolds()
	switch {
	case it.loopFault != nil && (runs || err != nil):
		return it.loopFault
	case err != nil:
		return err
	case !runs:
		it.noteSkip()
		o.data = value.NewDictSize(4).Set("changed", value.Bool(false)).Set("skipped", value.Bool(true)).
			Set("skip_reason", value.String("Conditional result was False")).Set("false_condition", value.Mark(culprit, value.Unsafe))
		return nil
	case keywordFault != nil:
		return keywordFault
	case it.task.Fault != nil:
		return it.task.Fault
	case it.task.Kind != playbook.ActionTask:
		return it.askToInclude()
	}
	task, chosen, err := it.prepareInTime()
	if task == nil || err != nil {
		return err
	}
	defer func() { o.python = task.UsedPython }()
	return it.attemptsWithOwnFiles(task, chosen)
}

func (it *item) askToInclude() error {
	o, raw := &it.outcome, it.task.Args.Copy()
	raw.Delete("apply")
	var err error
	if o.args, err = it.renderEach(raw, nil); err != nil {
		return it.argumentFault(it.task.Resolved.Name, err)
	}
	it.Bus.Give(it.event, o.args)
	rest := o.args.Copy()
	o.data = value.NewDict()
	for _, name := range []string{"file", "_raw_params"} {
		if file, ok := rest.Delete(name); ok {
			o.data.Set("include", file)
		}
	}
	o.data.Set("include_args", rest)
	return nil
}

// prepare renders all that the action needs.
func (it *item) prepare() (*action.Task, action.Action, error) {
	t, o := it.task, &it.outcome
	task := &action.Task{
		Services: it.Services, Link: it, Action: t.Resolved, CalledAs: t.Action.S, Collections: t.Collections, Event: it.event,
		Host: it.host.name, Eval: it.eval, NoLog: o.noLog, SearchPath: it.searchPath,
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
		task.Args, err = it.arguments(task.Action.Name, chosen.Unrendered)
	}
	o.action, o.args = task.Action.Name, task.Args
	return task, chosen, err
}

// chooseAction resolves an action whose name is a template.
func (it *item) chooseAction(task *action.Task) (action.Action, error) {
	if task.Action.Name != "" {
		return it.action, nil
	}
	name, err := it.eval.Resolve(it.task.Action)
	if err != nil {
		return action.Action{}, err
	}
	task.CalledAs = value.Text(name)
	var found bool
	if task.Action, found, err = it.Content.ResolveAction(task.CalledAs, task.Collections); err == nil && !found {
		err = diag.Errorf(it.task.Action.Pos(), "Cannot resolve '%s' to an action or module.", task.CalledAs)
	}
	return it.Choose(task.Action), err
}

func (it *item) readKeywords(task *action.Task) error {
	o, k := &it.outcome, it.keywords(it.eval, &it.task.Context)
	if delegate := k.inherited(playbook.DelegateTo, "str"); delegate != nil {
		if err := it.delegateTo(value.Text(delegate)); err != nil {
			return err
		}
		task.DelegateTo, o.delegateFacts = o.delegateName, k.flag(playbook.DelegateFacts, false)
	}
	task.Check, task.Diff = k.flag(playbook.CheckMode, it.Check), k.flag(playbook.Diff, it.Diff)
	o.showDiff, o.notify = task.Diff, texts(k.inherited(playbook.Notify, "raw"))
	return k.err
}

func (it *item) delegateTo(name string) error {
	if name == "" {
		setting := it.task.Setting(playbook.DelegateTo)
		if !jinja.IsTemplate(value.Text(setting.Value)) {
			return nil
		}
		return diag.Errorf(setting.Pos, `Empty hostname produced from delegate_to: "%s"`, value.Text(setting.Value))
	}
	o := &it.outcome
	o.delegateName, o.delegate = name, it.Vars.Delegate(name)
	o.delegateVia = it.delegateAddress()
	return nil
}

// delegateAddress is only for show. An address that cannot be rendered is reported when the connection is made.
func (it *item) delegateAddress() string {
	address, found, err := it.ActingVariable("ansible_host")
	if !found || err != nil {
		return ""
	}
	if !it.Profile.ShowsLocalDelegateAddress {
		if target, err := it.TargetOf(it.outcome.delegateName); err != nil || target.IsLocal() {
			return ""
		}
	}
	return value.Text(address)
}

// environment renders the task's `environment` as NAME=value.
func (it *item) environment() ([]string, error) {
	if len(it.task.Environment) == 0 {
		return nil, nil
	}
	merged := value.NewDict()
	for _, raw := range it.task.Environment {
		entries, isDict := raw.(*value.Dict)
		if !isDict {
			entries = value.NewDict().Set("", raw)
		}
		for key, entry := range entries.All() {
			rendered, err := it.eval.Resolve(entry)
			switch dict, _ := rendered.(*value.Dict); {
			case err != nil && it.mayLackFacts(err), value.IsOmit(rendered):
			case err != nil:
				k := it.keywords(it.eval, nil)
				k.fail("environment", value.PosOf(entry), err)
				return nil, k.err
			case isDict:
				merged.SetKey(key, rendered)
			case dict != nil:
				merged.Update(dict)
			case value.Truthy(rendered):
				it.warnf(value.PosOf(raw), "could not parse environment value, skipping: %s", value.Text(raw))
			}
		}
	}
	env := make([]string, 0, merged.Len())
	for name, v := range merged.Fields() {
		it.Bus.Give(it.event, v)
		env = append(env, name+"="+value.Text(v))
	}
	return env, nil
}

// mayLackFacts lets a play's environment refer to the host's own before it has been gathered.
func (it *item) mayLackFacts(err error) bool {
	return jinja.IsUndefined(err) && (it.task == it.play.Gather || strings.Contains(err.Error(), "ansible_env"))
}

// withResult returns an evaluator in which the task's result and facts are already set, for its conditions.
func (it *item) withResult() *jinja.Evaluator {
	return it.Jinja.Evaluator(it.ctx, &vars.Overlay{Vars: it.produced(), Under: it.visible})
}

// produced returns the variables that the outcome will set.
func (it *item) produced() *value.Dict {
	o, set := &it.outcome, value.NewDict()
	switch facts := o.facts(); {
	case facts.Len() == 0 || o.delegate != nil && o.delegateFacts:
	case o.action == setFact || o.action == includeVars:
		set.Update(facts)
	default:
		known, _, _ := it.own.Lookup("ansible_facts")
		dict, _ := known.(*value.Dict)
		set = it.Vars.FactVars(dict, facts)
	}
	if it.task.Register != "" {
		set.Set(it.task.Register, o.data)
	}
	return set
}
