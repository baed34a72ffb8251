package action

import (
	"fmt"

	"muster/internal/base/value"
	"muster/internal/project/content"
	"muster/internal/project/datafile"
)

// Uses tells the history of a file or folder on the controller that the task sends or runs.
func (t *Task) Uses(path string) {
	if t.Inputs != nil {
		t.Inputs.Examine(t.inputName(path), path)
	}
}

// UsesSummed is Uses for a file or folder that the action has read already.
func (t *Task) UsesSummed(input datafile.Input) {
	if t.Inputs != nil {
		input.Name = t.inputName(input.Name)
		t.Inputs.Note(input)
	}
}

// inputName is the path, unless no_log covers the task's arguments or a secret has gone into the one that names the file.
func (t *Task) inputName(path string) string {
	hidden := t.NoLog
	for _, option := range [...]string{"src", "cmd", "_raw_params"} {
		v, _ := t.Args.Get(option)
		text, _ := v.(value.Str)
		hidden = hidden || text.Marks.Has(value.Secret)
	}
	if !hidden {
		return path
	}
	return fmt.Sprintf("%s (what '%s' sent)", t.Event.Pos.Path(), t.Event.NameOn(""))
}

// usesCode notes a module or plugin that is the project's own.
func (t *Task) usesCode(found content.Action, path string) {
	if t.Inputs != nil && found.Local && path != "" && !t.Content.IsCorePath(path) {
		t.Inputs.Examine(path, path)
	}
}

// usesSource notes the file that an action plugin is likely to send. What else it reads, only Python knows.
func (t *Task) usesSource() {
	remote, _ := t.Args.Get("remote_src")
	onHost, _ := value.ParseBool(remote)
	if src := t.Args.Text("src"); t.Inputs != nil && src != "" && !onHost && !t.Traits().WritesOnController {
		for _, folder := range [...]string{"files", "templates"} {
			if found, err := t.FindFile(folder, src); err == nil {
				t.Uses(found)
				return
			}
		}
	}
}
