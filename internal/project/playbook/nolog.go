package playbook

import (
	"muster/internal/base/value"
	"muster/internal/project/datafile"
)

// MayBeNoLog reports whether a value of the keyword no_log could be true, as a template's can.
func MayBeNoLog(v value.Value) bool {
	on, known := value.ParseBool(v)
	return on || !known && !value.IsNone(v)
}

// UnderNoLog reports whether the task, or anything that led to it, may ask for no_log. It errs towards yes:
// it counts what a dynamic include does not pass on, and what an inner `no_log: false` overrides.
func (c *Context) UnderNoLog() bool { return c.underNoLog }

// noteUse says what a file was read as, and in which context, for those who keep a record of it.
func (l *Loader) noteUse(path string, use datafile.Use, c *Context) {
	if c.underNoLog {
		use |= datafile.UnderNoLog
	}
	l.Files.Used(path, use)
}
