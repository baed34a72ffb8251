package cli

import (
	"io"
	"strings"
	"testing"

	"muster/internal/project/config"
	"muster/internal/run/event"
)

func TestPasswords(t *testing.T) {
	vaultFolder(t)
	for _, c := range []struct {
		flags       passwordFlags
		stdin, want string
	}{
		{passwordFlags{askLogin: true, askBecome: true}, "a\r\nb", "a b"},
		{passwordFlags{askLogin: true, askBecome: true}, "a\n\n", "a a"},
		{passwordFlags{loginFile: "one", becomeFile: "-"}, " b \n", "first  b "},
		{passwordFlags{becomeFile: "blank"}, "", "Empty password was provided from file (blank)"},
		{passwordFlags{askLogin: true}, "", "no answer to the prompt: EOF"},
	} {
		w := &workspace{app: &app{stdin: strings.NewReader(c.stdin), stderr: io.Discard, bus: event.NewBus()}, config: config.Default()}
		var got string
		if err := w.readPasswords(t.Context(), &c.flags); err != nil {
			got = err.Error()
		} else {
			got = w.passwords.login + " " + w.passwords.become
		}
		if got != c.want {
			t.Errorf("%+v: got %q, want %q", c.flags, got, c.want)
		}
	}
}
