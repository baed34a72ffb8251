package module

import (
	"slices"
	"strings"
	"time"

	"muster/internal/base/credential"
	"muster/internal/base/value"
	"muster/internal/host/module/hostlog"
)

// Log says how a call is recorded in the host's own log.
type Log struct {
	// Name is the module's in the log, Facility is syslog_facility, and Info is target_log_info.
	Name, Facility, Info string
	// Masked has what to show for the arguments that hold a secret.
	Masked *value.Dict
}

// logInvocation leaves the line that Ansible's modules leave, the first time it is called.
func (h *Host) logInvocation(m *Module) {
	if h.req.Log == nil || h.logged || !hostlog.System().Listens() {
		return
	}
	h.logged = true
	if line := h.invocation(m); h.req.Ahead {
		h.line = &line
	} else {
		hostlog.System().Write(line)
	}
}

func (h *Host) invocation(m *Module) hostlog.Entry {
	log, fields := h.req.Log, specOf(m.args).fields
	entry := hostlog.Entry{Identifier: "ansible-" + log.Name, Facility: log.Facility, Fields: []hostlog.Field{{Name: "MODULE", Text: "basic.py"}}}
	words := append(When(log.Info != "", log.Info), "Invoked")
	words = append(words, When(h.params.Len() > 0, "with")...)
	for name, v := range h.params.Fields() {
		f := fields[slices.IndexFunc(fields, func(f field) bool { return f.Name == name || slices.Contains(f.Aliases, name) })]
		text := h.shown(f.Option, v)
		words = append(words, name+"="+text)
		entry.Fields = append(entry.Fields, hostlog.Field{Name: strings.ToUpper(name), Text: text})
	}
	entry.Message, entry.Time = strings.Join(words, " "), time.Now().In(h.Zone())
	return entry
}

func (h *Host) shown(o Option, v value.Value) string {
	isText := o.Choices == nil && (o.Type == "str" || o.Type == "raw")
	switch {
	case o.NoLog || o.Unlogged:
		return "NOT_LOGGING_PARAMETER"
	case value.IsNone(v):
		return "None"
	case isText && credential.Name(o.Name):
		return "NOT_LOGGING_PASSWORD"
	}
	for _, name := range append([]string{o.Name}, o.Aliases...) {
		if masked, ok := h.req.Log.Masked.Get(name); ok {
			v = masked
		}
	}
	text := value.Text(redact(credential.MaskNamed("", v), h.secrets))
	return credential.MaskSource(credential.MaskBareLogins(text))
}
