package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/project/content"
	"muster/internal/run/bridge"
	"muster/internal/run/engine/rehearsal"
	"muster/internal/run/event"
	"muster/internal/session"
)

// AskHosts adds the tasks that fail for want of a Python on their host. It walks the playbooks as preflight does,
// with the hosts' facts, and changes nothing.
func (r *Report) AskHosts(ctx context.Context, runner *session.Runner, playbooks []string) error {
	ping, _, err := runner.Content.ResolveAction("ansible.builtin.ping", nil)
	if ping.ModulePath == "" || !r.CanRun {
		r.Warnings = append(r.Warnings, Warning{"The hosts were not asked, since that takes an ansible-core and a playbook that can run.", []Place{}})
		return err
	}
	visitor := &hostVisitor{report: r, runner: runner, ping: ping}
	if err := runner.Rehearse(ctx, playbooks, &rehearsal.Rehearsal{Visitor: visitor}); err != nil {
		return err
	}
	r.pythonModules, r.CanRun = nil, r.hostsCanRun()
	r.sort()
	return nil
}

// hostVisitor is a rehearsal.Visitor.
type hostVisitor struct {
	runner *session.Runner
	// ping stands for any Python module.
	ping content.Action
	// answers has a func for each way to reach a Python, and newPython the doubt about each host's.
	answers, newPython sync.Map

	mu     sync.Mutex
	report *Report
}

func (*hostVisitor) Wants(string) bool                    { return true }
func (*hostVisitor) Knows(string) bool                    { return true }
func (*hostVisitor) Variants(*event.Task, string, string) {}

func (h *hostVisitor) Gap(gap rehearsal.Gap) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.report.add(Unchecked, "task", gap.Task, "Its "+gap.What+" cannot be known before the run.", gap.Pos)
}

func (h *hostVisitor) Visit(ctx context.Context, v *rehearsal.Visit) {
	if v.UnknownDelegate {
		return
	}
	host := cmp.Or(v.DelegateTo, v.Host)
	if doubt := mayBringPython(v.Event.Name, v.Traits(), v.Args); doubt != "" {
		defer h.newPython.Store(host, doubt)
	}
	if h.anyShortfall(ctx, v, host) == nil {
		return
	}
	use := v.PythonUse(ctx)
	if use == nil {
		return
	}
	module := use.Action
	if module.ModulePath == "" {
		module = h.ping
	}
	// A script or a binary in library/ has its own needs.
	lack, _ := h.runner.CheckHost(ctx, v.Task, module)
	if lack == nil {
		return
	}
	if v.NoLog {
		use.Reason = "no_log hides why"
	}
	task := newHostTask(h.runner.Bus.Mask(v.Event.Name), v.Event.Pos, *use, h.doubt(v, host))
	task.Reason = h.runner.Bus.Mask(task.Reason)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.report.addHostTask(host, lack, task)
}

func (h *hostVisitor) doubt(v *rehearsal.Visit, host string) string {
	switch earlier, cast := h.newPython.Load(host); {
	case cast:
		return h.runner.Bus.Mask(earlier.(string))
	case v.Awaits != nil:
		return mayBeSkipped
	case v.Tolerated:
		return mayFail
	}
	return ""
}

// anyShortfall asks a host once, and spares one whose Python will do all further questions.
func (h *hostVisitor) anyShortfall(ctx context.Context, v *rehearsal.Visit, host string) *bridge.Shortfall {
	type key struct {
		host, interpreter string
		target            remote.Target
	}
	interpreter, _, _ := v.ActingVariable("ansible_python_interpreter")
	if _, unknown := interpreter.(value.Unknown); unknown {
		h.warn(fmt.Sprintf("The Python of %s was not checked, since a task chooses it.", host))
		return nil
	}
	program, _ := value.AsString(interpreter)
	target, _ := v.Target()
	answer, _ := h.answers.LoadOrStore(key{host, program, target}, sync.OnceValue(func() *bridge.Shortfall {
		lack, err := h.runner.CheckHost(ctx, v.Task, h.ping)
		if err != nil {
			h.warn(fmt.Sprintf("The Python of %s was not checked: %s", host, h.runner.Bus.Mask(strings.TrimSpace(err.Error()))))
		}
		return lack
	}))
	return answer.(func() *bridge.Shortfall)()
}

func (h *hostVisitor) warn(message string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !slices.ContainsFunc(h.report.Warnings, func(w Warning) bool { return w.Message == message }) {
		h.report.Warnings = append(h.report.Warnings, Warning{message, []Place{}})
	}
}
