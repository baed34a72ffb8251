package playbook

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// RemovedError reports syntax that Ansible no longer has, and that only the classic profile accepts.
type RemovedError struct{ Syntax, Instead string }

func (e *RemovedError) Error() string {
	return fmt.Sprintf("%s has been removed from Ansible. Use %s instead.", e.Syntax, e.Instead)
}

// removed lets old syntax through with a warning, when the profile's switch allows it.
func (b *builder) removed(allowed bool, pos diag.Pos, syntax, instead string) error {
	err := &RemovedError{syntax, instead}
	if b.OnRemoved != nil {
		b.OnRemoved(pos, err)
	}
	if !allowed {
		return &diag.Error{Pos: pos, Err: err, Help: "Change it, or run with --compat=classic."}
	}
	if _, warned := b.warned.LoadOrStore(syntax, true); !warned {
		b.Warn.Report(diag.Warning{Pos: pos, Msg: err.Error(), Deprecated: true})
	}
	return nil
}

// removedKeyword returns the keyword that took the place of an old one.
func removedKeyword(name string) (Keyword, bool) {
	switch name {
	case "sudo", "su":
		return Become, true
	case "sudo_user", "su_user":
		return BecomeUser, true
	case "sudo_exe", "su_exe":
		return BecomeExe, true
	case "sudo_flags", "su_flags":
		return BecomeFlags, true
	case "always_run":
		return CheckMode, true
	}
	return 0, false
}

func (b *builder) inheritRemoved(c *Context, name string, v value.Value, pos diag.Pos) (bool, error) {
	k, ok := removedKeyword(name)
	if !ok {
		return false, nil
	}
	if k != CheckMode {
		method, _, _ := strings.Cut(name, "_")
		c.set(BecomeMethod, value.String(method), pos)
		c.set(k, v, pos)
	} else if always, _ := value.ParseBool(v); always {
		c.set(k, value.Bool(false), pos)
	}
	return true, b.removed(b.Profile.RemovedKeywords, pos, "The keyword '"+name+"'", "'"+k.String()+"'")
}

// checkRemovedOptions notes an option that Ansible has dropped. It is a fault of the task, not of the file,
// because Ansible only meets an option when its module runs.
func (b *builder) checkRemovedOptions(t *Task) {
	var name, instead string
	switch t.Resolved.Name {
	case "ansible.builtin.command", "ansible.builtin.shell":
		name, instead = "warn", "no option"
	case "ansible.builtin.get_url":
		name, instead = "sha256sum", "'checksum: sha256:...'"
	}
	if name == "" || !t.Args.Has(name) || t.Resolved.Local {
		return
	}
	// An omitted option never reaches the module, which refuses any other value itself.
	if given, _ := t.Args.Get(name); !b.Profile.RemovedOptions && MentionsOmit(given) {
		return
	}
	if err := b.removed(b.Profile.RemovedOptions, t.Args.KeyPos(name), "The option '"+name+"'", instead); err != nil {
		t.Fault = fmt.Errorf("Unsupported parameters for (%s) module: %s. %w", t.Action.S, name, err)
	}
	t.RemovedOption = name
}

// MentionsOmit reports whether a raw value is a template with the word omit in it.
func MentionsOmit(raw value.Value) bool {
	text, _ := value.AsString(raw)
	words := strings.FieldsFunc(text, func(c rune) bool { return c != '_' && !unicode.IsLetter(c) && !unicode.IsDigit(c) })
	return strings.Contains(text, "{{") && slices.Contains(words, "omit")
}

// ModerniseArgs rewrites the task's removed option, if it has one, in its rendered arguments.
func (t *Task) ModerniseArgs(args *value.Dict) {
	if t.RemovedOption == "" {
		return
	}
	if old, _ := args.Delete(t.RemovedOption); t.RemovedOption == "sha256sum" && value.Truthy(old) {
		args.Set("checksum", value.String("sha256:"+value.Text(old)))
	}
}
