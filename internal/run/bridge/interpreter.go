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
	// search is what discovered it.
	search discovery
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
	target, err := t.Target()
	if err != nil {
		return chosen, err
	}
	// The login user's PATH decides, whoever the task becomes.
	target.Become = remote.Become{}
	script := "for name in " + shellwords.Join(candidates) + `; do path=$(command -v "$name") && echo "FOUND $path" && break; done`
	chosen.discovered, chosen.search = true, discovery{target, script}
	if chosen.program, err = b.discover(ctx, t, chosen.search); chosen.program == "" && err == nil {
		if chosen.program = defaultPython; !strings.HasSuffix(mode, "_silent") {
			b.options.Warn.Warnf(diag.Pos{}, "No python interpreters found for host '%s' (tried %s).", actingHost(t), strings.Join(candidates, ", "))
		}
	}
	return chosen, err
}

// discovery identifies one question to a host about its interpreters.
type discovery struct {
	target remote.Target
	script string
}

func (d discovery) ask(ctx context.Context, pool *remote.Pool) (remote.ExecResult, error) {
	session, err := pool.Session(ctx, d.target)
	if err != nil {
		return remote.ExecResult{}, err
	}
	return session.Exec(ctx, shellwords.Join([]string{d.target.Shell, "-c", d.script}), nil)
}

func (b *Bridge) discover(ctx context.Context, t *action.Task, search discovery) (string, error) {
	found, err := b.interpreters.get(search, func() (string, error) {
		done, err := search.ask(ctx, t.Pool)
		_, found, _ := strings.Cut(done.Stdout, "FOUND ")
		return strings.TrimSpace(found), err
	})
	if found == "" {
		// A later task may install one.
		b.interpreters.entries.Delete(search)
	}
	return found, err
}
