package module

import (
	"path/filepath"
	"strconv"
	"strings"
)

// PythonCandidates lists the interpreters that Ansible would try, in its order.
func (h *Host) PythonCandidates() []string {
	// The last word is the interpreter, in "/usr/bin/env python3" too.
	if words := strings.Fields(h.Python()); len(words) > 0 && !strings.HasPrefix(words[0], "auto") {
		return words[len(words)-1:]
	}
	return []string{
		"python3.14", "python3.13", "python3.12", "python3.11", "python3.10", "python3.9", "/usr/bin/python3", "python3",
		// Only older releases of ansible-core look for these, which may be all that RHEL 7 or 8 has.
		"python3.8", "python3.7", "python3.6", "/usr/libexec/platform-python", "python2.7", "/usr/bin/python", "python",
	}
}

// FindPython returns the interpreter that Ansible would use, or "". It starts no program, so minor, the second number
// of the version, is zero unless the file's name tells.
func (h *Host) FindPython() (path string, minor int) {
	for _, name := range h.PythonCandidates() {
		if path, err := h.LookPath(name); err == nil {
			file, _ := filepath.EvalSymlinks(path)
			_, number, _ := strings.Cut(filepath.Base(file), "python3.")
			minor, _ = strconv.Atoi(number)
			return path, minor
		}
	}
	return "", 0
}

// CanHandOver reports whether there is an Ansible to HandOver to, and a Python to run its module.
func (h *Host) CanHandOver() bool {
	python, _ := h.FindPython()
	return h.req.HasOriginal && python != ""
}

// HandOver ends the call in favour of Ansible's own module, whatever the caller makes of the error that led to it.
// Unlike UsePython it may follow planning, if all that was done so far may be done again.
func (h *Host) HandOver(reason string) { h.handedOver = reason }

// UnderWay lets a background job report that it has started. A module that Downloads is not taken to be under way
// until it has a connection, since it may yet HandOver.
func (h *Host) UnderWay() {
	if h.req.Planned != nil {
		h.req.Planned()
	}
}
