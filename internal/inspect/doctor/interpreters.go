package doctor

import (
	"cmp"
	"regexp"
	"slices"

	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/run/action"
	"muster/internal/run/bridge"
)

// needsHostPython notes a task that runs a Python module. Without a connection, a host's Python is known only where
// ansible_python_interpreter spells its version.
func (x *examination) needsHostPython(t *playbook.Task, reason string) {
	core := x.Services.Content.Core()
	if core == nil || t.Resolved.ModulePath == "" || !x.importsAnsible(t.Resolved) {
		return
	}
	if x.once("host pythons") {
		x.report.hostPythons = core.HostPythons().String()
	}
	if !slices.Contains(x.report.pythonModules, t.Resolved.Name) {
		x.report.pythonModules = append(x.report.pythonModules, t.Resolved.Name)
	}
	if !x.request.Hosts || t.Setting(playbook.DelegateTo) != nil {
		return
	}
	doubt := x.newPython
	if len(t.When) > 0 || t.Loop != nil || t.InHandlers || x.dormant || x.included {
		doubt = cmp.Or(doubt, mayBeSkipped)
	} else if t.Setting(playbook.IgnoreErrors) != nil || len(t.FailedWhen) > 0 || isNearRescue(x.current.Steps(), t) {
		doubt = cmp.Or(doubt, mayFail)
	}
	for _, host := range x.playHosts {
		if python := x.namedPython(t, host); python.Version != "" {
			if lack := bridge.ShortfallOf(core, python); lack != nil {
				x.report.addHostTask(host, lack, newHostTask(nameOf(t), t.Pos, action.PythonUse{Action: t.Resolved, Reason: reason}, doubt))
			}
		}
	}
}

// isNearRescue reports whether a task is in a block that has a rescue section.
func isNearRescue(steps []playbook.Step, t *playbook.Task) bool {
	return slices.ContainsFunc(steps, func(step playbook.Step) bool {
		block, isBlock := step.(*playbook.Block)
		return isBlock && (isNearRescue(slices.Concat(block.Body, block.Always), t) ||
			len(block.Rescue) > 0 && slices.Contains(slices.Collect(playbook.Tasks(slices.Concat(block.Body, block.Rescue))), t))
	})
}

func nameOf(t *playbook.Task) string { return cmp.Or(t.Name.S, t.Action.S) }

var versionInName = regexp.MustCompile(`(?:^|[/ ])python(?:2|([23]\.\d+))$`)

func (x *examination) namedPython(t *playbook.Task, host string) bridge.Python {
	program := x.Services.Config.InterpreterPython
	scope, err := x.Vars.Scope(x.ctx, x.current, t, x.Vars.Host(host))
	if err != nil {
		return bridge.Python{}
	}
	if v, found, err := x.Templates.Pure().Evaluator(x.ctx, scope).Variable("ansible_python_interpreter"); found || err != nil {
		program, _ = value.AsString(v)
	}
	if version := versionInName.FindStringSubmatch(program); version != nil {
		return bridge.Python{Program: program, Version: cmp.Or(version[1], "2.7")}
	}
	return bridge.Python{}
}
