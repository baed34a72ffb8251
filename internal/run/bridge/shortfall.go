package bridge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/project/content"
	"muster/internal/py/shellwords"
	"muster/internal/run/action"
)

// Python is an interpreter on a host.
type Python struct {
	// Program is shell text, and Version such as 3.6.15. That is empty when there is no such program.
	Program, Version string
}

func (p Python) release() (major, minor int) {
	_, _ = fmt.Sscanf(p.Version, "%d.%d", &major, &minor)
	return major, minor
}

// Shortfall says that a host's Python cannot run the modules of the installed ansible-core.
type Shortfall struct {
	Python
	Core *content.Core
	// Better is another Python of the host's that could, or "".
	Better string
}

// ShortfallOf returns nil for a Python that will do.
func ShortfallOf(core *content.Core, python Python) *Shortfall {
	if python.Version != "" && core.HostPythons().Include(python.release()) {
		return nil
	}
	return &Shortfall{Python: python, Core: core}
}

// Cause is a sentence about the host's Python and the one that is needed.
func (s *Shortfall) Cause() string {
	has := s.Program + " is Python " + s.Version
	if s.Version == "" {
		has = "there is no " + s.Program
	}
	return fmt.Sprintf("%s, and ansible-core %s needs %s.", has, s.Core.Version, s.Core.HostPythons())
}

// Help is the next step.
func (s *Shortfall) Help() string {
	if s.Better != "" {
		return "Set ansible_python_interpreter to " + s.Better + ", which the host has too."
	}
	help := "Install such a Python in an earlier task (`package` and `raw` need none), and leave ansible_python_interpreter unset or point it there."
	lastToTake := map[[2]int]string{{2, 7}: "2.16", {3, 5}: "2.15", {3, 6}: "2.16", {3, 7}: "2.17", {3, 8}: "2.19"}
	major, minor := s.release()
	if core := lastToTake[[2]int{major, minor}]; core != "" {
		help += " Or install ansible-core " + core + " on the controller."
	}
	return help
}

// CheckHost returns why the task's host could not run a module, or nil if nothing is known against that.
func (b *Bridge) CheckHost(ctx context.Context, t *action.Task, found content.Action) (*Shortfall, error) {
	p, err := b.payloadOf(ctx, found)
	if err != nil || p.Style != pythonStyle {
		return nil, err
	}
	with, err := b.interpreterFor(ctx, t, p)
	if err != nil {
		return nil, err
	}
	return b.shortfall(ctx, t, p, with)
}

// explainFailure puts the real cause in the place of the SyntaxError that an old Python ends with. The host is asked
// only after a failure, so that a run in which all goes well pays nothing. It reports whether the Python was at fault.
func (b *Bridge) explainFailure(ctx context.Context, t *action.Task, p *payload, found content.Action, with interpreter, result *value.Dict) bool {
	if p.Style != pythonStyle || !result.Flag("failed") {
		return false
	}
	lack, _ := b.shortfall(ctx, t, p, with)
	switch rc, _ := result.Get("rc"); {
	case lack == nil:
		return false
	case lack.Version != "":
		for _, key := range []string{"module_stdout", "module_stderr", "exception", module.CauseKey} {
			result.Delete(key)
		}
		result.Set("msg", value.String(lack.message(t, found)).Marked(value.Unsafe))
	case value.Equal(rc, value.Int(commandNotFound)):
		// Playbooks that bring a host its first Python look for Ansible's own words.
		result.Set(module.CauseKey, value.String(lack.message(t, found)).Marked(value.Unsafe))
	}
	return true
}

func (s *Shortfall) message(t *action.Task, found content.Action) string {
	return fmt.Sprintf("%s needs Python on %s (%s), where %s %s", found.Name, actingHost(t), t.UsedPython, s.Cause(), s.Help())
}

const commandNotFound = 127

// shortfall remembers only a Python that will do, since a later task may replace another.
func (b *Bridge) shortfall(ctx context.Context, t *action.Task, p *payload, with interpreter) (*Shortfall, error) {
	target, err := t.Target()
	if err != nil {
		return nil, err
	}
	question := discovery{target, onPathOf(t) + versionQuestion(with.program)}
	if _, known := b.goodPythons.Load(question); known {
		return nil, nil
	}
	done, err := question.ask(ctx, t.Pool)
	core, answers := b.options.Content.Core(), pythonsIn(done.Stdout)
	var lack *Shortfall
	switch {
	case err != nil:
		return nil, err
	case len(answers) > 0:
		lack = ShortfallOf(core, Python{with.program, answers[0].Version})
	case done.RC == commandNotFound:
		lack = ShortfallOf(core, Python{Program: with.program})
	}
	if lack == nil {
		b.goodPythons.Store(question, true)
		return nil, nil
	}
	// Discovery no longer tries the names that only old systems have.
	names := slices.Concat(p.Pythons, []string{"/usr/libexec/platform-python", "python3.8", "python3.7", "python3.6", "python2.7", "python"})
	question.script = "for name in " + shellwords.Join(names) + `; do path=$(command -v "$name") && ` + versionQuestion(`"$path"`) + "; done"
	done, err = question.ask(ctx, t.Pool)
	for _, other := range pythonsIn(done.Stdout) {
		if ShortfallOf(core, other) == nil {
			lack.Better = other.Program
			break
		} else if lack.Version == "" && with.discovered {
			lack.Python = other
		}
	}
	return lack, err
}

// onPathOf has a command search the PATH of the task's `environment`, if that sets one.
func onPathOf(t *action.Task) (prefix string) {
	for _, variable := range t.Env {
		if path, ok := strings.CutPrefix(variable, "PATH="); ok {
			prefix = "PATH=" + shellwords.Quote(path) + " "
		}
	}
	return prefix
}

// versionQuestion can be put to any Python.
func versionQuestion(program string) string {
	return program + ` -c 'import sys; print("PYTHON %d.%d.%d " % sys.version_info[:3] + sys.executable)'`
}

func pythonsIn(output string) (found []Python) {
	for line := range strings.Lines(output) {
		if words := strings.SplitN(strings.TrimSpace(line), " ", 3); len(words) == 3 && words[0] == "PYTHON" {
			found = append(found, Python{Program: words[2], Version: words[1]})
		}
	}
	return found
}
