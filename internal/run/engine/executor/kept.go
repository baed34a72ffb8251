package executor

import (
	"muster/internal/base/value"
	"muster/internal/project/playbook"
)

// verdict is what a condition came to, under the key that UniformResults gives it.
type verdict struct {
	key   string
	holds bool
}

func (o *Outcome) verdict(key string, holds bool) {
	o.verdicts = append(o.verdicts, verdict{key, holds})
}

// UnknownResult is a result that exists, but of which every key is unknown.
func UnknownResult(awaits value.Unknown) *value.Dict {
	return value.NewDictSize(4).Set("changed", awaits).Set(value.OtherKeys, awaits)
}

// kept returns an outcome of the item's task as the playbook may read it later.
func (it *Item) kept(o *Outcome) *value.Dict {
	data := o.Data
	switch {
	case it.Env.Profile.UniformResults:
		data = it.uniform(o)
	case o.LoopVars != nil:
		data = data.Copy().Update(o.LoopVars)
	case data.Has("invocation"):
		data = data.Copy()
		data.Delete("invocation")
	}
	if o.Items == nil || !it.Env.Source.Assumes() {
		return data
	}
	awaits, open := value.FindUnknown(data)
	if !open {
		return data
	}
	results, _ := data.Get("results")
	if length := it.loop.of.LoopAwaits; length != nil {
		results = *length
	}
	return UnknownResult(awaits).Set("results", results)
}

// uniform returns the result in the form of a profile with UniformResults.
func (it *Item) uniform(o *Outcome) *value.Dict {
	data := o.Data.Copy().Update(o.LoopVars)
	if _, unknown := value.UnknownRest(data); unknown {
		return data
	}
	if o.Items != nil {
		var results value.Packer
		for _, item := range o.Parts() {
			results.Add(it.uniform(item))
		}
		data.Set("results", results.List())
	}
	for _, v := range o.verdicts {
		data.Set(v.key, value.Bool(v.holds))
	}
	it.addUniformKeys(o, data)
	for _, key := range []string{"msg", "rc", "diff", "ansible_facts", "finished", data.Text("ansible_loop_var")} {
		if v, _ := data.Get(key); value.IsNone(v) {
			data.Delete(key)
		}
	}
	for _, key := range []string{"skipped", "unreachable"} {
		if !data.Flag(key) {
			data.Delete(key)
		}
	}
	if it.Task.Kind != playbook.ActionTask {
		data.Delete("include")
		data.Delete("include_args")
	}
	if !it.keepsInvocation() {
		data.Delete("invocation")
	}
	return data
}

func (it *Item) addUniformKeys(o *Outcome, data *value.Dict) {
	data.Set("changed", value.Bool(o.Changed())).Set("failed", value.Bool(o.failed()))
	if o.Items == nil && (data.Has("invocation") || o.python != "") {
		data.Set("ansible_parsed", value.Bool(true))
	}
	if reason, ok := data.Get("skipped_reason"); ok && data.Has("results") {
		data.Set("skip_reason", reason)
	} else if ok && !data.Has("msg") {
		data.Set("msg", reason)
	}
	switch msg, _ := data.Get("msg"); {
	case !data.Flag("failed") || o.Items != nil:
	case o.onlyOutOfRetries:
		data.Delete("exception")
	case value.Truthy(msg):
	case data.Flag("failed_when_result"):
		data.Set("msg", value.String("Task failed: Action failed: A 'failed_when' expression evaluated to 'True'."))
	case o.Err == nil:
		data.Set("msg", value.String("Task failed: Action failed: Unknown error."))
	}
}

// keepsInvocation reports whether the user has asked for a module's arguments in its result.
func (it *Item) keepsInvocation() bool {
	v, found, _ := it.Env.Jinja.Evaluator(it.Ctx, it.Own).Variable("ansible_inject_invocation")
	asked, _ := value.ParseBool(v)
	return asked || !found && it.Env.Config.InjectInvocation
}
