package playbook

import (
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// section returns the list of tasks under one key of a play or block.
func section(fields *value.Dict, name string) (value.Value, error) {
	v, _ := fields.Get(name)
	if fields.List(name) == nil && !value.IsNone(v) {
		subject := name
		if name == "block" || name == "rescue" || name == "always" {
			subject = "a block's key " + name // ansible-lint knows the error by its first words
		}
		return nil, diag.Errorf(value.PosOf(v).Or(fields.KeyPos(name)), "A malformed block was encountered while loading %s: %s should be a list or None but is a %s",
			subject, value.Repr(v), v.TypeName()).WithHelp("Start each task with '- '.")
	}
	return v, nil
}

func (b *builder) sectionSteps(fields *value.Dict, name string, parent *Context) ([]Step, error) {
	v, err := section(fields, name)
	if err != nil {
		return nil, err
	}
	return b.steps(v, parent)
}

// steps loads a list of tasks and blocks.
func (b *builder) steps(v value.Value, parent *Context) ([]Step, error) {
	list, _ := v.(*value.List)
	var steps []Step
	for _, item := range list.Items() {
		loaded, err := b.step(item, parent, list.Pos)
		if err = b.tolerate(err); err != nil {
			return nil, err
		}
		steps = append(steps, loaded...)
	}
	return steps, nil
}

func (b *builder) step(item value.Value, parent *Context, listPos diag.Pos) ([]Step, error) {
	if value.IsNone(item) {
		return nil, nil
	}
	fields, ok := item.(*value.Dict)
	if !ok {
		return nil, diag.Errorf(value.PosOf(item).Or(listPos), "A malformed block was encountered: a task must be a mapping, not a %s.", item.TypeName())
	}
	if b.tasks++; b.tasks > MaxTasks {
		return nil, diag.Errorf(fields.Pos, "%w: more than %d tasks after imports", errLimit, MaxTasks).
			WithHelp("Look for files that import each other many times over.")
	}
	if isBlock(fields) {
		block, err := b.block(fields, parent)
		return []Step{block}, err
	}
	return b.task(fields, parent)
}

func isBlock(fields *value.Dict) bool {
	return fields.Has("block") || fields.Has("rescue") || fields.Has("always")
}

func (b *builder) block(fields *value.Dict, parent *Context) (*Block, error) {
	inner, err := b.blockContext(fields, parent)
	if err != nil {
		return nil, err
	}
	if inner.inHandlerBlock {
		return nil, diag.Errorf(fields.Pos, "Using a block as a handler is not supported.").
			WithHelp("Put the tasks in a file, and let the handler include it.")
	}
	inner.inHandlerBlock = inner.InHandlers
	block := &Block{}
	for _, section := range []struct {
		name  string
		steps *[]Step
	}{{"block", &block.Body}, {"rescue", &block.Rescue}, {"always", &block.Always}} {
		if *section.steps, err = b.sectionSteps(fields, section.name, inner); err != nil {
			return nil, err
		}
		if len(*section.steps) > 0 && !fields.Flag("block") {
			return nil, diag.Errorf(fields.Pos, "'%s' keyword cannot be used without 'block'", section.name)
		}
	}
	return block, nil
}

func (b *builder) blockContext(fields *value.Dict, parent *Context) (*Context, error) {
	inner := *parent
	own := []string{"block", "rescue", "always", "name"}
	for name, v := range fields.Fields() {
		known, err := b.inherit(&inner, "Block", name, v, fields.KeyPos(name))
		if err != nil {
			return nil, err
		}
		if !known && !slices.Contains(own, name) {
			return nil, invalidAttribute("Block", name, fields.KeyPos(name), own...)
		}
	}
	return &inner, nil
}

// task loads one task, which for an import gives the steps that it stands for.
func (b *builder) task(fields *value.Dict, parent *Context) ([]Step, error) {
	t := &Task{Context: *parent, Pos: fields.Pos}
	var control *value.Dict
	for name, v := range fields.Fields() {
		pos := fields.KeyPos(name)
		known, err := b.inherit(&t.Context, "Task", name, v, pos)
		if name == "loop_control" {
			if control, known = v.(*value.Dict); !known {
				err = diag.Errorf(pos, "the `loop_control` value must be specified as a dictionary and cannot be a variable itself (though it can contain variables)")
			}
		}
		if err == nil && !known {
			err = b.taskKeyword(t, name, v, pos)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(t.Vars) > len(parent.Vars) {
		t.ownVars = t.Vars[len(parent.Vars)].Vars
	}
	if err := loopControl(t.Loop, control); err != nil {
		return nil, err
	}
	if err := b.action(t, fields); err != nil {
		return nil, err
	}
	return b.expand(t, fields, parent)
}

func (b *builder) taskKeyword(t *Task, name string, v value.Value, pos diag.Pos) error {
	switch name {
	case "name":
		t.Name = textOf(v)
	case "register":
		if err := t.setRegister(v); err != nil {
			return diag.Errorf(pos, b.Profile.TaskWording("Invalid 'register' specified: %w", "Invalid variable name in 'register' specified: %w"), err)
		}
	case "changed_when":
		t.ChangedWhen = listOf(v)
	case "failed_when":
		t.FailedWhen = listOf(v)
	case "until":
		t.Until = listOf(v)
	case "retries":
		t.Retries = v
	case "delay":
		t.Delay = v
	case "async", "async_val":
		t.Async = v
	case "poll":
		t.Poll = v
	case "listen":
		return b.listen(t, v, pos)
	case "loop":
		if !value.IsNone(v) {
			return setLoop(t, "", v, pos)
		}
	default:
		if lookup, ok := strings.CutPrefix(name, "with_"); ok {
			return setLoop(t, lookup, v, pos)
		}
	}
	return nil
}

func textOf(v value.Value) value.Str {
	if text, ok := v.(value.Str); ok || value.IsNone(v) {
		return text
	}
	return value.String(value.Text(v))
}

func (b *builder) listen(t *Task, v value.Value, pos diag.Pos) error {
	if !t.InHandlers {
		return b.invalidTaskAttribute("Task", "listen", pos)
	}
	for _, item := range listOf(v) {
		topic, ok := value.AsString(item)
		if !ok {
			return diag.Errorf(pos, "Keyword 'listen' items must be of type 'str', not '%s'.", item.TypeName())
		}
		t.Listen = append(t.Listen, t.Aliases(topic)...)
	}
	return nil
}

// Aliases returns the spellings by which a handler's name or topic can be notified.
func (t *Task) Aliases(name string) []string {
	if t.Role == nil {
		return []string{name}
	}
	return []string{name, t.Role.Name + " : " + name, t.Role.FullName() + " : " + name}
}

func (b *builder) invalidTaskAttribute(kind, name string, pos diag.Pos) error {
	if b.Config.InvalidTaskAttributeFailed {
		return invalidAttribute(kind, name, pos, taskKeywords[:]...)
	}
	b.Warn.Warnf(pos, "Ignoring invalid attribute: %s", name)
	return nil
}

func setLoop(t *Task, lookup string, items value.Value, pos diag.Pos) error {
	if t.Loop != nil {
		return diag.Errorf(pos, "duplicate loop in task: %s", lookup).WithHelp("Keep one loop or with_* keyword.")
	}
	if value.IsNone(items) {
		return diag.Errorf(pos, "you must specify a value when using with_%s", lookup)
	}
	t.Loop = &Loop{Items: items, With: lookup}
	return nil
}

func loopControl(loop *Loop, fields *value.Dict) error {
	if loop == nil {
		loop = &Loop{} // the keys are checked all the same
	}
	for name, v := range fields.Fields() {
		switch name {
		case "loop_var":
			loop.Var = v
		case "index_var":
			loop.IndexVar = v
		case "label":
			loop.Label = v
		case "pause":
			loop.Pause = v
		case "extended":
			loop.Extended = v
		case "extended_allitems":
			loop.AllItems = v
		case "break_when":
			loop.BreakWhen = listOf(v)
		default:
			return invalidAttribute("LoopControl", name, fields.KeyPos(name), "loop_var", "index_var", "label", "pause", "extended", "break_when")
		}
	}
	return nil
}

// handlers loads a list of handlers as groups. A later group wins a name; within a group the first handler does.
func (b *builder) handlers(v value.Value, parent Context) ([][]*Task, error) {
	parent.InHandlers = true
	steps, err := b.steps(v, &parent)
	var groups [][]*Task
	afterBlock := true
	for _, step := range steps {
		block, isBlock := step.(*Block)
		if isBlock || afterBlock {
			groups = append(groups, nil)
		}
		members := []Step{step}
		if afterBlock = isBlock; isBlock {
			members = block.Body
		}
		for _, member := range members {
			if task, ok := member.(*Task); ok {
				groups[len(groups)-1] = append(groups[len(groups)-1], task)
			}
		}
	}
	return groups, err
}
