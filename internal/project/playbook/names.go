package playbook

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/compat"
	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// CheckVariableName refuses a name that a template could not spell.
func CheckVariableName(key value.Value) error {
	name, ok := value.AsString(key)
	switch name {
	case "", "true", "false", "none", "True", "False", "None", "not":
		ok = false
	}
	for i := 0; ok && i < len(name); i++ {
		c := name[i]
		ok = c == '_' || c|0x20 >= 'a' && c|0x20 <= 'z' || i > 0 && c >= '0' && c <= '9'
	}
	if ok {
		return nil
	}
	return diag.Errorf(value.PosOf(key), "Invalid variable name %s.", value.Repr(key)).
		WithHelp("Variable names must be strings starting with a letter or underscore character, and contain only letters, numbers and underscores.")
}

// WarnIfReserved warns of variables that are named like a keyword or a template function.
func WarnIfReserved(warn diag.Warner, profile *compat.Profile, vars *value.Dict) {
	for _, key := range vars.Keys() {
		if name := value.Text(key); isReserved(name) {
			warn.Warnf(value.PosOf(key), profile.TaskWording("Found variable using reserved name '%s'.", "Found variable using reserved name: %s"), name)
		}
	}
}

func isReserved(name string) bool {
	if strings.HasPrefix(name, "ansible_") || strings.HasPrefix(name, "inventory_") {
		return false
	}
	switch name {
	case "vars", "gather_subset":
		return false
	case "cycler", "dict", "joiner", "lipsum", "lookup", "namespace", "now", "omit", "q", "query", "range", "undef",
		"with_", "block", "rescue", "always":
		return true
	}
	return slices.Contains(keywordNames[:], name) || slices.Contains(listKeywords[:], name) ||
		slices.Contains(taskKeywords[:], name) || slices.Contains(playKeywords[:], name)
}

// The keywords besides those of type Keyword, by where they may stand.
var (
	listKeywords = [...]string{"collections", "environment", "module_defaults", "tags", "vars", "when"}
	taskKeywords = [...]string{
		"action", "args", "async", "async_val", "changed_when", "delay", "failed_when", "local_action", "loop",
		"loop_control", "name", "poll", "register", "retries", "until",
	}
	playKeywords = [...]string{
		"fact_path", "force_handlers", "gather_facts", "gather_subset", "gather_timeout", "handlers", "hosts",
		"max_fail_percentage", "name", "order", "post_tasks", "pre_tasks", "roles", "serial", "strategy", "tasks",
		"validate_argspec", "vars_files", "vars_prompt",
	}
	dynamicIncludeKeywords = [...]string{
		"action", "args", "collections", "debugger", "ignore_errors", "listen", "loop", "loop_control", "name", "no_log",
		"register", "run_once", "tags", "timeout", "vars", "when",
	}
)

func isContextKeyword(name string) bool {
	_, removed := removedKeyword(name)
	return removed || slices.Contains(keywordNames[:], name) || slices.Contains(listKeywords[:], name)
}

func isTaskKeyword(name string) bool {
	return isContextKeyword(name) || slices.Contains(taskKeywords[:], name) ||
		name == "listen" || name == "static" || strings.HasPrefix(name, "with_")
}

func invalidAttribute(kind, name string, pos diag.Pos, own ...string) *diag.Error {
	known := slices.Concat(own, keywordNames[:], listKeywords[:])
	return &diag.Error{
		Pos:  pos,
		Help: diag.DidYouMean(name, known),
		Err:  fmt.Errorf("'%s' is not a valid attribute for a %s", name, kind),
	}
}
