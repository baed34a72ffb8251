package playbook

import (
	"cmp"
	"errors"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/project/content"
	"muster/internal/project/kvargs"
	"muster/internal/template/jinja"
)

const rawParams = kvargs.RawParams

// ErrUnknownAction is the cause when a task names a module that cannot be found.
var ErrUnknownAction = errors.New("couldn't resolve module/action")

// IsCommandLine reports whether the action's free-form argument is a command line.
func IsCommandLine(name string) bool {
	switch fqcn.Short(name) {
	case "command", "shell", "raw", "script", "win_command", "win_shell", "ansible.windows.win_command", "ansible.windows.win_shell":
		return true
	}
	return false
}

// isLanguage reports whether the action is part of the playbook language, which no plugin can replace.
func isLanguage(name string) bool {
	switch fqcn.Short(name) {
	case "meta", "include", "include_tasks", "import_tasks", "include_role", "import_role":
		return true
	}
	return false
}

// action finds which of a task's keys is its module, and reads the arguments.
func (b *builder) action(t *Task, fields *value.Dict) error {
	var given value.Value
	var strangers []string
	for key, v := range fields.All() {
		name := textOf(key)
		switch {
		case name.S == "action" || name.S == "local_action":
			var err error
			if name, v, err = splitAction(v, fields.KeyPos(name.S)); err != nil {
				return err
			}
		case isTaskKeyword(name.S):
			continue
		case !b.Config.InvalidTaskAttributeFailed && !b.resolves(t, name.S):
			strangers = append(strangers, name.S)
			continue
		}
		if t.Action.S != "" {
			return conflict(t, name, fields)
		}
		t.Action, given = name, v
	}
	switch {
	case t.Action.S == "" && len(strangers) > 0:
		return b.unknownAction(strangers[0], t.Collections, fields.KeyPos(strangers[0]))
	case t.Action.S == "":
		return diag.Errorf(t.Pos, "no module/action detected in task.").WithHelp("Name a module, and check the task's indentation.")
	}
	for _, name := range strangers {
		b.Warn.Warnf(fields.KeyPos(name), "Ignoring invalid attribute: %s", name)
	}
	if fields.Has("local_action") {
		t.set(DelegateTo, value.String("localhost"), fields.KeyPos("local_action"))
	}
	if err := readArgs(t, given, fields); err != nil {
		return err
	}
	return b.resolve(t)
}

func conflict(t *Task, second value.Str, fields *value.Dict) error {
	if fields.Has("action") && fields.Has("local_action") {
		return diag.Errorf(t.Pos, "action and local_action are mutually exclusive")
	}
	err := diag.Errorf(second.Pos().Or(t.Pos), "conflicting action statements: %s, %s", t.Action.S, second.S)
	known := append(append(taskKeywords[:], keywordNames[:]...), listKeywords[:]...)
	if help := diag.DidYouMean(second.S, known) + diag.DidYouMean(t.Action.S, known); help != "" {
		return err.WithHelp("%s", help)
	}
	return err.WithHelp("A task has one module. Indent the module's options under it.")
}

// splitAction reads the value of `action:` or `local_action:`.
func splitAction(v value.Value, pos diag.Pos) (name value.Str, args value.Value, err error) {
	fields, isDict := v.(*value.Dict)
	if isDict {
		fields = fields.Copy()
		v, _ = fields.Delete("module")
	}
	text, _ := v.(value.Str)
	words, err := kvargs.Split(text.S)
	if err != nil || len(words) == 0 {
		return name, nil, diag.Errorf(pos, "%w", errors.Join(errors.New("the action must start with a module's name"), err))
	}
	name, rest := text.Part(strings.TrimSpace(words[0])), text.Part(strings.Join(words[1:], " "))
	if !isDict {
		return name, rest, nil
	}
	inline, err := parseInline(name.S, rest)
	nested, _ := fields.Delete("args")
	if nestedText, ok := nested.(value.Str); ok && err == nil {
		nested, err = kvargs.Parse(nestedText)
	}
	nestedArgs, _ := nested.(*value.Dict)
	return name, fields.Update(inline).Update(nestedArgs), err
}

func parseInline(action string, text value.Str) (*value.Dict, error) {
	if IsCommandLine(action) {
		return kvargs.ParseCommand(text)
	}
	return kvargs.Parse(text)
}

func readArgs(t *Task, given value.Value, fields *value.Dict) error {
	t.Args = value.NewDict()
	switch more, _ := fields.Get("args"); more := more.(type) {
	case *value.Dict:
		t.Args.Update(more)
	case nil, value.NoneType:
	default:
		if text, _ := value.AsString(more); !jinja.IsTemplate(text) {
			return diag.Errorf(fields.KeyPos("args"), "The value of the task `args` keyword is invalid.").
				WithHelp("Give a mapping, or a template that results in one.")
		}
		t.ArgsTemplate = more
	}
	t.Args.Pos = t.Action.Pos().Or(t.Pos)
	switch given := given.(type) {
	case *value.Dict:
		t.Args.Update(given)
	case value.Str:
		inline, err := parseInline(t.Action.S, given)
		if err != nil {
			return err
		}
		t.Args.Update(inline)
	case value.Vaulted:
		t.Args.Set(rawParams, given)
	case nil, value.NoneType:
	default:
		return diag.Errorf(t.Args.Pos, "unexpected parameter type in action: <class '%s'>", given.TypeName()).
			WithHelp("Give the module's options as a mapping, or put the value in quotes.")
	}
	for _, name := range t.Args.Names() {
		if strings.HasPrefix(name, "_ansible_") {
			return diag.Errorf(t.Args.KeyPos(name), "Invalid parameter specified beginning with keyword '_ansible_' for action '%s': '%s'. "+
				"The prefix '_ansible_' is reserved for internal use only.", t.Action.S, name)
		}
	}
	return nil
}

func (b *builder) resolves(t *Task, name string) bool {
	_, found, err := b.Content.ResolveAction(name, t.Collections)
	return isLanguage(name) || found || err != nil
}

func (b *builder) resolve(t *Task) error {
	if isLanguage(t.Action.S) {
		t.Resolved = content.Action{Name: "ansible.builtin." + fqcn.Short(t.Action.S)}
		return nil
	}
	if jinja.IsTemplate(t.Action.S) {
		return nil
	}
	found, ok, err := b.Content.ResolveAction(t.Action.S, t.Collections)
	if err != nil {
		return diag.At(t.Args.Pos, err)
	}
	if !ok {
		return b.unknownAction(t.Action.S, t.Collections, t.Args.Pos)
	}
	t.Resolved = found
	b.checkRemovedOptions(t)
	return nil
}

func (b *builder) unknownAction(name string, collections []string, pos diag.Pos) error {
	err := diag.Errorf(pos, "%w '%s'. This often indicates a misspelling, missing collection, or incorrect module path.", ErrUnknownAction, name)
	if collection := b.Content.MissingCollection(content.Modules, name); collection != "" {
		return err.WithHelp("%s", b.Content.CollectionHelp(collection))
	}
	err.Help = cmp.Or(b.Content.ShortNameHelp(collections), diag.DidYouMean(fqcn.Short(name), b.Content.ActionNames()))
	if err.Help == "" && b.Content.Core() == nil {
		err.Help = "No ansible-core is installed, so only native modules and library/ were searched. `pipx install --include-deps 'ansible<14'` brings the others."
	}
	return err
}
