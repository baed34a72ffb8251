package staging

import (
	"fmt"

	"muster/internal/base/diag"
)

// Error stops a task that would give a host another variant's file.
type Error struct {
	text string
	// Unfetched says that the file is an earlier run's download, which only a real run replaces with the host's own.
	Unfetched bool
}

func (e *Error) Error() string { return e.text }

func stop(help, format string, args ...any) error {
	return &diag.Error{Err: &Error{text: fmt.Sprintf(format, args...)}, Help: help}
}

const (
	ownPaths = "Give each variant a path of its own, with its version or architecture in the name"
	orWarn   = "If the file suits every host, set muster_run_once: warn in that task's vars."
)

func (h Host) String() string {
	if h.CPU == "" {
		return h.Name
	}
	return h.Name + " (" + h.CPU + ")"
}

func notFor(h Host, f *file, v *version) error {
	help := ownPaths + ". " + orWarn
	if v.opaque && len(v.hosts) > 0 {
		help = "Set muster_run_once: per-variant in that task's vars, to run it once for each variant. " + orWarn
	}
	text := fmt.Sprintf("%s is not for %s: the task %s made it for %s, under run_once, and this host needs another variant.", f.path, h, v.task, v.first())
	if v.cause != nil {
		text += fmt.Sprintf(" It is made from a file of the task %s, which ran only once.", v.cause)
	}
	if v.recalled {
		help = "An earlier run has left the file. Remove it to have it made again. " + help
	}
	return &diag.Error{Err: &Error{text: text, Unfetched: v.recalled && !v.opaque}, Help: help}
}

func cannotServe(h Host, f *file, v *version) error {
	return stop(ownPaths+", or deliver the file with copy or unarchive.",
		"The run_once task %s writes a different %s for each variant, and this task may read it in a way that muster cannot follow, so %s could get another host's.",
		v.task, f.path, h.Name)
}

func sharedElsewhere(task Task, machine, path string) error {
	return stop(ownPaths+", or delegate the task to localhost.",
		"The run_once task %s writes a different %s for each variant on %s, where muster cannot keep them apart.", task, path, machine)
}

func cannotKeep(task Task, path string, cause error) error {
	return stop(ownPaths+".", "The variants of %s could not be kept apart for the task %s: %v", path, task, cause)
}
