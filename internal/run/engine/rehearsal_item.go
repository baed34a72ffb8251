package engine

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/module"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/action"
	"muster/internal/template/jinja"
)

// rehearse stands in for carryOut.
func (it *item) rehearse() {
	o := &it.outcome
	runs, condition, err := holds(it.eval, it.task.When)
	if err == nil && !runs {
		o.data = value.NewDictSize(2).Set("changed", value.Bool(false)).Set("skipped", value.Bool(true))
		return
	}
	if err != nil {
		// What the condition lacks may be something that only a run defines.
		condition = it.awaited()
	} else if condition == nil && it.loopAwaits != nil {
		condition = *it.loopAwaits
	}
	o.doubt, o.ownDoubt = it.doubtOn(it.host, condition), it.ownDoubt(it.host, condition)
	o.data = partlyKnown(it.awaited())
	switch name := fqcn.Short(it.task.Resolved.Name); {
	case it.task.Kind != playbook.ActionTask:
		it.rehearseRequest()
	case name == "setup" || name == "gather_facts":
		it.gather()
	case it.action.Local && slices.Contains([]string{"set_fact", "include_vars", "add_host", "group_by", "assert", "fail", "debug"}, name):
		it.runLocal(name)
	default:
		it.visit(name)
	}
}

// lose notes that the task's effect on the host's variables is not known.
func (it *item) lose(what string, awaits *value.Unknown, err error) {
	it.gap(what, awaits, err)
	it.rehearsal.of(it.host).blind = true
}

// rehearseRequest asks for an include, if it is known which.
func (it *item) rehearseRequest() {
	o, unknownResult := &it.outcome, it.outcome.data
	err := cmp.Or(it.loopFault, it.task.Fault)
	if err == nil {
		err = it.askToInclude()
	}
	awaits, unknown := value.FindUnknown(o.args)
	switch {
	case err != nil:
		it.lose("include", nil, err)
	case unknown:
		it.lose("include", &awaits, nil)
	default:
		return
	}
	o.data = unknownResult.Set("skipped", it.awaited())
}

// gather asks the host for its facts. When it cannot answer, as when an earlier task creates it, its platform is unknown.
func (it *item) gather() {
	o, p := &it.outcome, it.rehearsal.of(it.host)
	task, chosen, err := it.prepare()
	own := o.delegate == nil || o.delegate == it.host.vars
	if own && p.unreachable {
		return
	}
	var result *value.Dict
	if err == nil {
		result, err = task.Run(it.ctx, chosen)
	}
	if err == nil && result.Flag("failed") {
		err = errors.New(result.Text("msg"))
	}
	facts := result.Dict("ansible_facts").Copy()
	if err == nil {
		o.takeResult(result)
	} else {
		it.lose("facts", nil, err)
		_, unreachable := errors.AsType[*remote.UnreachableError](err)
		p.unreachable = p.unreachable || own && unreachable
		for _, name := range vars.PlatformFacts() {
			if _, _, defined := it.own.Lookup("ansible_" + name); own && !defined {
				facts.Set("ansible_"+name, it.awaited())
			}
		}
	}
	for name, fact := range it.rehearsal.Facts.Fields() {
		if facts.Has("ansible_"+name) && it.host.name != "localhost" {
			facts.Set("ansible_"+name, fact)
		}
	}
	o.data.Set("ansible_facts", facts)
}

// runLocal runs an action that only works on variables.
func (it *item) runLocal(name string) {
	o := &it.outcome
	sets := name != "assert" && name != "fail" && name != "debug"
	if !sets && (o.doubt != nil || name == "debug" && it.task.Register == "") {
		return
	}
	task, chosen, err := it.prepare()
	if awaits, unknown := blockingUnknown(name, task.Args); err == nil && unknown {
		if sets {
			it.lose("arguments", &awaits, nil)
		}
		return
	}
	var result *value.Dict
	if err = cmp.Or(it.loopFault, err); err == nil {
		result, err = task.Run(it.ctx, chosen)
	}
	if err == nil && result.Flag("failed") {
		err = module.Failf("%s", cmp.Or(result.Text("msg"), result.Text("message")))
	}
	if err != nil {
		it.failLocally(name, sets, err)
		return
	}
	o.takeResult(result)
	it.noteEffects(name)
}

// blockingUnknown finds an unknown argument that the action cannot simply store.
func blockingUnknown(name string, args *value.Dict) (value.Unknown, bool) {
	switch name {
	case "set_fact":
		return value.Unknown{}, false
	case "add_host":
		naming := value.NewList()
		for option, v := range args.Fields() {
			if slices.Contains([]string{"name", "hostname", "host", "group", "groups", "groupname"}, option) {
				naming.Append(v)
			}
		}
		return value.FindUnknown(naming)
	}
	return value.FindUnknown(args)
}

func (it *item) failLocally(name string, sets bool, err error) {
	certain := it.outcome.doubt == nil && !it.tolerates()
	switch {
	case name == "set_fact":
		if certain {
			it.gap("task", nil, err)
		}
		facts := value.NewDict()
		for _, variable := range it.task.Args.Names() {
			facts.Set(variable, it.awaited())
		}
		it.outcome.action = setFact
		it.outcome.data.Set("ansible_facts", facts)
		it.noteEffects(name)
	case sets:
		it.lose("task", nil, err)
	case certain:
		it.gap("task", nil, err)
	}
}

// noteEffects makes what a doubtful task sets unknown, and keeps the guesses up to date.
func (it *item) noteEffects(name string) {
	o := &it.outcome
	if name == "set_fact" || name == "include_vars" {
		it.noteVariables()
	}
	if o.doubt == nil {
		return
	}
	if group := o.data.Text("add_group"); group != "" {
		it.rehearsal.of(it.host).mayJoin[group] = *o.doubt
	}
	if o.ownDoubt != nil {
		o.data.Update(partlyKnown(*o.ownDoubt))
	}
}

func (it *item) noteVariables() {
	o := &it.outcome
	if o.delegate != nil && o.delegateFacts {
		return
	}
	facts, blurred := o.facts(), o.facts().Copy()
	for _, h := range it.standsFor {
		p, read := it.rehearsal.of(h), it.variableOn(h)
		if h == it.host {
			read = it.reader(it.own)
		}
		for name, v := range facts.Fields() {
			p.willSet(name, o.action == includeVars, read)
			if _, unknown := v.(value.Unknown); unknown {
				it.guess(p, name, read)
			}
			if o.ownDoubt == nil {
				continue
			}
			if after, unknown := p.blur(name, read(name), v, *o.ownDoubt).(value.Unknown); unknown {
				blurred.Set(name, after)
			}
		}
	}
	o.data.Set("ansible_facts", blurred)
}

// guess works out what a set_fact that gave an unknown value would give by the guesses so far.
// Failing that, a list or a mapping is guessed to stay as it was.
func (it *item) guess(p *prospect, name string, read func(string) earlier) {
	raw, written := it.task.Args.Get(name)
	for i, scope := range it.rehearsal.of(it.host).guessing(it.visible) {
		var guessed value.Value
		if written {
			guessed, _ = it.Jinja.Evaluator(it.ctx, scope).Resolve(raw)
		}
		if _, unknown := guessed.(value.Unknown); unknown || guessed == nil {
			guessed = read(name).raw
			if _, unknown := guessed.(value.Unknown); unknown {
				guessed, _ = p.guesses[i].Get(name)
			}
			if !isCollection(guessed) {
				p.guesses[i].Delete(name)
				continue
			}
		}
		p.guesses[i].Set(name, guessed)
	}
}

func isCollection(v value.Value) bool {
	_, isList := v.(*value.List)
	_, isDict := v.(*value.Dict)
	return isList || isDict
}

// tolerates reports whether the run would go on after this task's module had failed.
func (it *item) tolerates() bool {
	if setting := it.task.Setting(playbook.IgnoreErrors); setting != nil {
		v, _ := it.eval.Resolve(setting.Value)
		if _, unknown := v.(value.Unknown); unknown || it.keywords(it.eval, &it.task.Context).flag(playbook.IgnoreErrors, false) {
			return true
		}
	}
	if it.frame.rescued || len(it.task.FailedWhen) == 0 {
		return it.frame.rescued
	}
	failure := value.NewDict().Set("failed", value.Bool(true)).Set("rc", value.Int(1))
	fails, doubt, err := holds(it.eval.With(value.NewDict().Set(it.task.Register, failure)), it.task.FailedWhen)
	return !fails || doubt != nil || err != nil
}

// Visit is a task that a run would carry out on one host, for one item of its loop.
type Visit struct {
	// Task has no Args when there is a Fault. Otherwise they may hold unknown values.
	*action.Task
	Written *playbook.Task
	// Scope holds the task's variables, and Loop those that its loop adds.
	Scope *vars.Scope
	Loop  *value.Dict

	// Awaits is what decides whether the task runs. It is nil for one that will.
	Awaits *value.Unknown
	// Tolerated says that the run would go on if the task failed.
	Tolerated bool
	// Fault is why the task cannot be rendered. Unless it is Certain, something that only a run defines may cure it.
	Fault   error
	Certain bool
	// UnknownDelegate says that it is not known which host acts.
	UnknownDelegate bool

	item *item
}

// Guesses returns the task as it would be if the doubtful tasks before it all ran, and if none did.
// One that cannot be rendered is left out.
func (v *Visit) Guesses() []*action.Task {
	var tasks []*action.Task
	for _, scope := range v.item.rehearsal.of(v.item.host).guessing(v.item.visible) {
		it := *v.item
		it.eval = it.Jinja.Evaluator(it.ctx, scope)
		if task, _, err := it.prepare(); err == nil {
			tasks = append(tasks, task)
		}
	}
	return tasks
}

func (it *item) visit(name string) {
	o, t := &it.outcome, it.task
	if t.Resolved.Name != "" && !it.rehearsal.Visitor.Wants(t.Resolved.Name) {
		o.notify = texts(it.keywords(it.eval, &t.Context).inherited(playbook.Notify, "raw"))
		it.assumeFacts(name)
		it.noteUnknown(t.Resolved.Name)
		return
	}
	task, _, err := it.prepare()
	if task.Action.Name == "" {
		it.lose("action", nil, err)
		return
	}
	it.noteUnknown(task.Action.Name)
	v := &Visit{
		Task: task, Written: t, Scope: it.scope, Loop: o.loopVars, item: it,
		Awaits: o.doubt, Tolerated: it.tolerates(), Fault: cmp.Or(it.loopFault, err),
	}
	v.Certain = jinja.IsUndefined(v.Fault) && !it.rehearsal.of(it.host).blind && !strings.Contains(v.Fault.Error(), "ansible_")
	if setting := t.Setting(playbook.DelegateTo); setting != nil {
		delegate, _ := it.eval.Resolve(setting.Value)
		if awaits, unknown := delegate.(value.Unknown); unknown {
			it.gap("delegate", &awaits, nil)
			v.UnknownDelegate, v.Awaits = true, cmp.Or(v.Awaits, &awaits)
		}
	}
	it.rehearsal.Visitor.Visit(it.ctx, v)
}

func (it *item) noteUnknown(module string) {
	if visitor := it.rehearsal.Visitor; !visitor.Knows(module) {
		visitor.Gap(Gap{Task: it.event.Name, Pos: it.task.Pos, Hosts: []string{it.host.name}, What: "module", Module: module})
	}
}

// assumeFacts gives an unknown value to the facts that the task's module would return.
func (it *item) assumeFacts(name string) {
	var fact string
	switch name {
	case "package_facts":
		fact = "packages"
	case "service_facts":
		fact = "services"
	case "getent":
		fact = "getent_" + it.task.Args.Text("database")
	}
	if fact != "" && !jinja.IsTemplate(fact) {
		it.outcome.data.Set("ansible_facts", value.NewDict().Set(fact, it.awaited()))
	} else if fact != "" || strings.Contains(name, "fact") || it.task.Resolved.Local || it.task.Resolved.ActionPath != "" && strings.Contains(name, ".") {
		it.rehearsal.of(it.host).blind = true
	}
}
