package bridge

import (
	"context"
	"path"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/py/shellwords"
	"muster/internal/run/action"
)

const (
	discoveredFact = "discovered_interpreter_python"
	defaultPython  = "/usr/bin/python3"
)

// interpreter is what runs a module. It is the zero value for a binary.
type interpreter struct {
	// variable is the one that would override it, such as ansible_python_interpreter.
	variable string
	// program is shell text.
	program    string
	args       []string
	discovered bool
}

func (i interpreter) commandLine() string {
	return strings.Join(append([]string{i.program}, i.args...), " ")
}

// interpreterFor takes the program on a module's first line, unless a variable names another.
// A plain `python` is looked for on the host.
func (b *Bridge) interpreterFor(ctx context.Context, t *action.Task, p *payload) (interpreter, error) {
	if p.Style == binaryStyle {
		return interpreter{}, nil
	}
	shebang, variables := p.Shebang, actingVariables{task: t}
	if len(shebang) == 0 {
		shebang = []string{"/usr/bin/python"}
	}
	name := path.Base(shebang[0])
	chosen := interpreter{variable: "ansible_" + name + "_interpreter", args: shebang[1:]}
	if name != "python" {
		chosen.program = variables.text(chosen.variable, shebang[0])
		return chosen, variables.err
	}
	mode := variables.text(chosen.variable, b.options.Config.InterpreterPython)
	if !slices.Contains([]string{"", "auto", "auto_silent", "auto_legacy", "auto_legacy_silent"}, mode) {
		chosen.program = mode
		return chosen, variables.err
	}
	facts, _ := variables.get("ansible_facts").(*value.Dict)
	if chosen.program = facts.Text(discoveredFact); chosen.program != "" || variables.err != nil {
		return chosen, variables.err
	}
	candidates := texts(variables.get("ansible_interpreter_python_fallback"))
	if candidates == nil {
		candidates = append(slices.Clip(p.Pythons), defaultPython, "python3")
	}
	var err error
	chosen.program, err = b.discover(ctx, t, candidates, strings.HasSuffix(mode, "_silent"))
	chosen.discovered = true
	return chosen, err
}

// discovery identifies one search for an interpreter.
type discovery struct {
	target  remote.Target
	command string
}

func (b *Bridge) discover(ctx context.Context, t *action.Task, candidates []string, silent bool) (string, error) {
	target, err := t.Target()
	if err != nil {
		return "", err
	}
	// The login user's PATH decides, whoever the task becomes.
	target.Become = remote.Become{}
	script := "for name in " + shellwords.Join(candidates) + `; do path=$(command -v "$name") && echo "FOUND $path" && break; done`
	command := shellwords.Join([]string{target.Shell, "-c", script})
	found, err := b.interpreters.get(discovery{target, command}, func() (string, error) {
		session, err := t.Pool.Session(ctx, target)
		if err != nil {
			return "", err
		}
		done, err := session.Exec(ctx, command, nil)
		_, found, _ := strings.Cut(string(done.Stdout), "FOUND ")
		return strings.TrimSpace(found), err
	})
	switch {
	case err != nil:
		return "", err
	case found == "":
		// A later task may install one.
		b.interpreters.entries.Delete(discovery{target, command})
		if !silent {
			b.options.Warn.Warnf(diag.Pos{}, "No python interpreters found for host '%s' (tried %s).", actingHost(t), strings.Join(candidates, ", "))
		}
		return defaultPython, nil
	}
	return found, nil
}
