package doctor

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/run/action"
	"muster/internal/run/bridge"
)

// Host is one whose Python cannot run the modules of the installed ansible-core, with the tasks that need it to.
type Host struct {
	Name string `json:"name"`
	// Python is the interpreter, and Version is empty when the host lacks that.
	Python  string     `json:"python"`
	Version string     `json:"python_version"`
	Cause   string     `json:"cause"`
	Help    string     `json:"help"`
	Tasks   []HostTask `json:"tasks"`
}

// HostTask is a task that fails for want of a Python.
type HostTask struct {
	Name   string `json:"name"`
	Module string `json:"module"`
	// Reason is why it runs in Python.
	Reason string `json:"reason"`
	// Doubt is why the run may get past it all the same.
	Doubt string `json:"doubt,omitempty"`
	Place Place  `json:"place"`
}

func newHostTask(name string, pos diag.Pos, use action.PythonUse, doubt string) HostTask {
	if use.ModulePath == "" {
		doubt = cmp.Or(doubt, "it may run no module")
	}
	return HostTask{name, use.Name, use.Reason, doubt, Place{pos.Path(), pos.Line, pos.Col}}
}

// The doubts that do not depend on another task.
const (
	mayBeSkipped = "it may not be reached"
	mayFail      = "its failure is handled"
)

var namesPython = regexp.MustCompile(`\bpython[\d.]*([^\w.-]|$)|_python_interpreter`)

// mayBringPython returns the doubt that a task casts on those after it, or "".
func mayBringPython(name string, traits action.Traits, args *value.Dict) string {
	if (traits.Effect == module.ChangesAnything && !traits.Purpose.OnlyChecksOrPrints() || traits.Purpose.OnlySets()) && namesPython.MatchString(value.Repr(args)) {
		return fmt.Sprintf("the task '%s' may bring another Python", name)
	}
	return ""
}

// addHostTask keeps one entry for all the items of a loop.
func (r *Report) addHostTask(name string, lack *bridge.Shortfall, task HostTask) {
	i := slices.IndexFunc(r.Hosts, func(h *Host) bool { return h.Name == name && h.Python == lack.Program })
	if i < 0 {
		i, r.Hosts = len(r.Hosts), append(r.Hosts, &Host{name, lack.Program, lack.Version, lack.Cause(), lack.Help(), nil})
	}
	host := r.Hosts[i]
	switch known := slices.IndexFunc(host.Tasks, func(t HostTask) bool { return t.Place == task.Place }); {
	case known < 0:
		host.Tasks = append(host.Tasks, task)
	case task.Doubt == "":
		host.Tasks[known] = task
	}
}

// hostsCanRun is false if a task is sure to fail.
func (r *Report) hostsCanRun() bool {
	return !slices.ContainsFunc(r.Hosts, func(h *Host) bool {
		return slices.ContainsFunc(h.Tasks, func(t HostTask) bool { return t.Doubt == "" })
	})
}

// listHosts says once what holds for several hosts.
func (r *Report) listHosts() string {
	namesOf := map[string][]string{}
	for _, h := range r.Hosts {
		text := h.Cause
		for _, t := range h.Tasks {
			text += fmt.Sprintf("\n      %s  %s (%s: %s)", r.spell([]Place{t.Place}, 1)[0], t.Name, t.Module, t.Reason)
			if t.Doubt != "" {
				text += ", but " + t.Doubt
			}
		}
		text += "\n      " + h.Help
		namesOf[text] = append(namesOf[text], h.Name)
	}
	var entries []string
	for text := range namesOf {
		entries = append(entries, "  "+strings.Join(namesOf[text], ", ")+": "+text+"\n")
	}
	if entries == nil {
		return ""
	}
	slices.Sort(entries)
	return "Cannot run with the host's Python\n" + strings.Join(entries, "") + "\n"
}
