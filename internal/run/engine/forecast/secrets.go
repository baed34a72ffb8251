package forecast

import (
	"slices"
	"strings"

	"muster/internal/base/credential"
	"muster/internal/base/value"
	"muster/internal/host/module"
)

// maySendSecret errs towards yes, which costs one round trip. Even a checksum counts: a short secret can be found from it.
func (l *link) maySendSecret(m *module.Module, req *module.Request) bool {
	if req.NoLog || l.item.Task.UnderNoLog() || l.item.Eval.Touched().Has(value.Secret|value.Echoed) {
		return true
	}
	for _, entry := range req.Env {
		if name, text, _ := strings.Cut(entry, "="); credential.Name(name) || l.secrets.Hides(value.String(text)) {
			return true
		}
	}
	for name, v := range req.Args.Fields() {
		if l.secrets.Hides(v) || (m.Hides(name) || credential.Name(name)) && !isBlank(v) {
			return true
		}
	}
	return req.Log != nil && req.Log.Masked.Len() > 0
}

// isBlank is for what stands where a password could: a switch, nothing, or the mark of a locked account.
func isBlank(v value.Value) bool {
	_, isSwitch := value.ParseBool(v)
	return isSwitch || !value.Truthy(v) || slices.Contains([]string{"*", "!", "!!", "!*"}, value.Text(v))
}
