package runonce

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/project/content"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/action"
	"muster/internal/run/action/transfer"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/keyword"
	"muster/internal/run/engine/staging"
	"muster/internal/template/jinja"
)

// rendering is a run_once task as it comes out with some host's variables. Making one has no effects:
// a lookup that is more than a read of data does not run, and no random value is drawn.
type rendering struct {
	parts []part
	// items has one entry for each item of the loop, or a single one.
	items []renderedItem
	// wanted says that the condition holds for some item, and failed that such an item cannot be rendered.
	wanted, failed bool
	// fetches says that the task downloads something, even if by a command.
	fetches bool
	marks   value.Marks
	read    []reading
	// written is the text of the template file, if there is one.
	written string
}

type renderedItem struct {
	staging.Use
	delegate, args string
}

// part is the rendered condition, loop or one argument of a task.
type part struct {
	name, text string
	// read are the variables that went into the part. It is opaque if its text is only a stand-in, or holds a secret.
	read   []reading
	opaque bool
	// drawn says that the part takes a random value, or runs a command.
	drawn bool
	marks value.Marks
}

const (
	conditionPart = "when"
	filesPart     = "the files that it reads"
)

func (g *rendering) text(conditions bool) string {
	var out strings.Builder
	for _, p := range g.parts {
		if (p.name == conditionPart) == conditions {
			out.WriteString(p.name + "\x00" + p.text + "\x00")
		}
	}
	return out.String()
}

// work is what the task would do, and condition whether it would.
func (g *rendering) work() string      { return g.text(false) }
func (g *rendering) condition() string { return g.text(true) }

// kind is Opaque for a loop whose items do different things.
func (g *rendering) kind() staging.Kind {
	if len(g.items) == 0 || slices.ContainsFunc(g.items, func(item renderedItem) bool { return item.Kind != g.items[0].Kind }) {
		return staging.Opaque
	}
	return g.items[0].Kind
}

// renderer makes a rendering.
type renderer struct {
	rendering
	ctx   context.Context
	env   *executor.Env
	step  *executor.Step
	task  *playbook.Task
	blend *blend
}

func pureEvaluator(ctx context.Context, env *executor.Env, scope value.Scope) *jinja.Evaluator {
	eval := env.Jinja.Evaluator(ctx, scope)
	eval.PureOnly = true
	return eval
}

func (c *comparison) render(t *playbook.Task, scope *blend) *rendering {
	g := &renderer{ctx: c.ctx, env: c.env, step: c.step, task: t, blend: scope}
	if t.Loop == nil {
		g.item(scope)
	} else {
		g.loop()
	}
	g.read = scope.read
	return &g.rendering
}

func (g *renderer) loop() {
	var control executor.LoopControl
	list, ok := g.add("loop", g.blend, g.task.Loop.Items, func(eval *jinja.Evaluator) (list value.Value, err error) {
		if control, err = g.env.LoopControl(eval, g.task.Loop); err != nil {
			return nil, err
		}
		items, rest, err := executor.LoopItems(eval, g.task)
		if rest != nil {
			items = value.NewList(append(slices.Clone(items.Items()), *rest)...)
		}
		return items, err
	})
	items, _ := list.(*value.List)
	if !ok {
		g.wanted, g.failed = true, true
	}
	for i := range items.Len() {
		g.item(&vars.Overlay{Vars: control.Variables(items, i), Under: g.blend})
	}
}

// add renders one part. Where its text cannot be had, the values that go into it, as it is written, stand in.
func (g *renderer) add(name string, scope value.Scope, written value.Value, render func(*jinja.Evaluator) (value.Value, error)) (value.Value, bool) {
	eval := pureEvaluator(g.ctx, g.env, scope)
	before, others := len(g.blend.read), g.marks
	g.marks = 0
	v, err := render(eval)
	p := part{name: name}
	unknown, open := value.FindUnknown(v)
	if err != nil {
		unknown, open = jinja.AsUnknown(err)
	}
	switch {
	case open:
		p.drawn = g.follow(written, scope, map[string]bool{}) || isDrawn(unknown)
		p.text = describeReadings(g.blend.read[before:])
	case err != nil:
		g.follow(written, scope, map[string]bool{})
		p.text = err.Error() + describeReadings(g.blend.read[before:])
	default:
		p.text = value.Text(v)
	}
	p.read, p.opaque = g.blend.read[before:], open || err != nil || eval.Touched().Has(value.Secret)
	p.marks = g.marks | eval.Touched()
	g.marks, g.parts = others|p.marks, append(g.parts, p)
	if err != nil {
		return nil, open
	}
	return v, true
}

// follow reads the variables that a template names, since rendering ends at the first value that is not known.
// It reports whether the template names a filter or a lookup that draws.
func (g *renderer) follow(written value.Value, scope value.Scope, followed map[string]bool) (draws bool) {
	value.MapStrings(written, func(text value.Str) value.Str {
		if !text.Marks.Has(value.Trusted) {
			return text
		}
		references, _ := jinja.References(text)
		for _, r := range references {
			switch {
			case r.Kind != jinja.VariableName:
				draws = draws || strings.Contains(r.Name, "random") ||
					slices.Contains([]string{"shuffle", "password", "password_hash", "pipe", "lines"}, fqcn.Short(r.Name))
			case r.Name == "ansible_facts":
				for _, fact := range vars.PlatformFacts() {
					if strings.Contains(text.S, fact) {
						blendedFacts{g.blend}.Lookup(fact)
					}
				}
			case !followed[r.Name] && r.Name != "hostvars" && r.Name != "vars":
				followed[r.Name] = true
				v, marks, _ := scope.Lookup(r.Name)
				g.marks |= marks
				draws = g.follow(v, scope, followed) || draws
			}
		}
		return text
	})
	return draws
}

func describeReadings(read []reading) (text string) {
	for _, r := range read {
		if r.value != nil && r.name != readerVariable {
			text += r.name + "=" + value.Repr(r.value) + " "
		}
	}
	return text
}

// readingLookups ask a service or a store of secrets, and may be asked again.
var readingLookups = regexp.MustCompile(`[ .](url|dig|latest_release|hashi_vault|vault_read|vault_kv[12]_get|sops|keyring|onepassword|bitwarden|` +
	`aws_secret|aws_ssm|secretsmanager_secret|ssm_parameter|azure_keyvault_secret) lookup$`)

// isDrawn tells what gives another value each time, or may have effects, from what can be asked again.
func isDrawn(unknown value.Unknown) bool {
	asks := strings.HasSuffix(unknown.Task, " lookup") || strings.HasSuffix(unknown.Task, " filter") || unknown.Task == "lipsum"
	return asks && !readingLookups.MatchString(unknown.Task)
}

// item renders the arguments even where the condition is false, since they say what an earlier run has left.
func (g *renderer) item(scope value.Scope) {
	t, failed := g.task, false
	resolve := func(name string, raw value.Value) value.Value {
		v, ok := g.add(name, scope, raw, func(eval *jinja.Evaluator) (value.Value, error) { return eval.Resolve(raw) })
		failed = failed || !ok
		return v
	}
	runs, known := g.add(conditionPart, scope, nil, func(eval *jinja.Evaluator) (value.Value, error) {
		runs, culprit, err := keyword.Holds(eval, t.When)
		if _, unknown := culprit.(value.Unknown); unknown && err == nil {
			return culprit, nil
		}
		return value.Bool(runs), err
	})
	args := value.NewDict()
	for _, layer := range append(t.DefaultsFor(t.Resolved.Name), t.ArgsTemplate) {
		if layer != nil {
			more, _ := resolve("args", layer).(*value.Dict)
			args.Update(more)
		}
	}
	for name, raw := range t.Args.Fields() {
		if name == "apply" {
			continue
		}
		if v := resolve(strings.Replace(name, "_raw_params", "arguments", 1), raw); v != nil && !value.IsOmit(v) {
			args.Set(name, v)
		}
	}
	item := renderedItem{Use: staging.UseOf(t.Resolved.Name, args), args: value.Repr(args)}
	if setting := t.Setting(playbook.DelegateTo); setting != nil {
		item.delegate, _ = value.AsString(resolve("delegate_to", setting.Value))
	}
	if item.Kind == staging.Opaque && t.Kind == playbook.ActionTask {
		for _, raw := range t.Environment {
			resolve("environment", raw)
		}
	}
	traits := g.env.TraitsOf(t.Resolved)
	if traits.RendersSource && !failed {
		g.template(scope, args)
		item.args += g.parts[len(g.parts)-1].text
	}
	item.args += g.files(item.Use)
	wanted := !known || value.Truthy(runs)
	g.items, g.wanted, g.failed = append(g.items, item), g.wanted || wanted, g.failed || wanted && (failed || !known)
	g.fetches = g.fetches || traits.Fetches(args)
}

func (g *renderer) template(scope value.Scope, args *value.Dict) {
	var written value.Value
	if path, err := content.FindFile(g.step.SearchPath, "templates", args.Text("src")); err == nil {
		if src, err := g.env.Files.Source(path); err == nil {
			written, g.written = value.Written(src.Text, diag.Pos{}), src.Text
		}
	}
	g.add("the template", scope, written, func(eval *jinja.Evaluator) (value.Value, error) {
		return transfer.RenderTemplate(&action.Task{Services: g.env.Services, Args: args, Eval: eval, SearchPath: g.step.SearchPath})
	})
}

// files adds, and returns, which variants of earlier tasks' files the task would read.
func (g *renderer) files(use staging.Use) string {
	find := func(folder, name string) (string, error) { return content.FindFile(g.step.SearchPath, folder, name) }
	versions, known := g.env.Ledger().Versions(executor.StagingHost(g.blend.reader.host), use, g.step.Play.Dir, find)
	if known {
		g.blend.Lookup(readerVariable)
		g.parts = append(g.parts, part{name: filesPart, text: versions, opaque: true})
	}
	return versions
}
