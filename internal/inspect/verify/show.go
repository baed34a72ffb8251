package verify

import (
	"cmp"
	"fmt"
	"strings"

	"muster/internal/base/credential"
	"muster/internal/base/value"
	"muster/internal/inspect/verify/trace"
	"muster/internal/run/event"
)

const (
	hiddenByNoLog  = "(hidden by no_log)"
	hiddenAsSecret = "(hidden, since it may hold a secret; --show-secrets shows it)"
	// longest is how many characters of a value are shown.
	longest = 300
)

// shower words mismatches. Ansible's values carry no marks, so nothing is shown of a task that has read a secret.
type shower struct {
	bus         *event.Bus
	showSecrets bool
}

// hidden returns what stands in for the values of a task, or "" if they can be shown.
func (s shower) hidden(pair trace.Pair) string {
	ansible, muster := cmp.Or(pair.Ansible, pair.Muster), cmp.Or(pair.Muster, pair.Ansible)
	switch {
	case ansible.NoLog || muster.NoLog:
		return hiddenByNoLog
	case muster.Secret && !s.showSecrets:
		return hiddenAsSecret
	}
	return ""
}

func (s shower) what(m *mismatch) string {
	what := m.Of
	if s.hidden(m.pair) == "" {
		what += s.text(m.Path)
	} else if m.Of == trace.OfArgs {
		// Deeper names may be data.
		name, _, _ := strings.Cut(strings.TrimPrefix(m.Path, "."), ".")
		what += "." + s.text(name)
	}
	if m.Line > 0 {
		what += fmt.Sprintf(", line %d", m.Line)
	}
	if m.Item > 0 {
		what = fmt.Sprintf("item %d, %s", m.Item, what)
	}
	return what
}

func (s shower) values(m *mismatch) (ansible, muster string) {
	switch hidden := s.hidden(m.pair); {
	case m.Of == trace.OfStatus:
		return s.status(m, m.Ansible, m.pair.Ansible), s.status(m, m.Muster, m.pair.Muster)
	case m.Of == trace.OfItems:
		return value.Text(m.Ansible), value.Text(m.Muster)
	case hidden != "":
		return hidden, hidden
	}
	ansible, muster = s.value(m.Key, m.Ansible, m.AnsibleText), s.value(m.Key, m.Muster, m.MusterText)
	return excerpt(ansible, muster), excerpt(muster, ansible)
}

func (s shower) status(m *mismatch, status value.Value, result *trace.Result) string {
	text := value.Text(status)
	if msg := result.Msg(m.Item); msg != "" {
		text += ": " + s.message(m.pair, msg)
	}
	return text
}

func (s shower) message(pair trace.Pair, msg string) string {
	return cmp.Or(s.hidden(pair), excerpt(s.text(msg), ""))
}

// value takes the whole text of which v is a line, if it is one: a line of a private key looks harmless alone.
func (s shower) value(key string, v value.Value, whole string) string {
	if v == nil {
		return "(absent)"
	}
	if !s.showSecrets {
		masked := s.bus.MaskValue(credential.MaskNamed(key, v))
		masked = value.MapStrings(masked, func(text value.Str) value.Str { return value.String(s.text(text.S)) })
		if line := value.Text(masked); whole != "" && !strings.Contains(s.text(whole), line) {
			masked = value.String(credential.Mask)
		}
		v = masked
	}
	text, _ := value.JSON(v, value.JSONOptions{}) // it was read from JSON
	return text
}

func (s shower) text(text string) string {
	if s.showSecrets {
		return text
	}
	return credential.MaskSource(s.bus.Mask(text))
}

// excerpt cuts a long text down to the part where it starts to differ from another.
func excerpt(text, other string) string {
	own, others := []rune(text), []rune(other)
	if len(own) <= longest {
		return text
	}
	same := 0
	for same < min(len(own), len(others)) && own[same] == others[same] {
		same++
	}
	start := max(0, same-longest/4)
	end := min(len(own), start+longest)
	cut := string(own[start:end])
	if start > 0 {
		cut = "…" + cut
	}
	if end < len(own) {
		cut += "…"
	}
	return cut
}
