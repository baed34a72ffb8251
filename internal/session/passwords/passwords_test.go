package passwords

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"muster/internal/project/config"
	"muster/internal/session/console"
)

func TestConnectionPasswords(t *testing.T) {
	settings := config.Default()
	settings.Process.Dir = t.TempDir()
	if err := os.CopyFS(settings.Process.Dir, fstest.MapFS{"one": {Data: []byte(" first \r\n")}, "blank": {Data: []byte("\n")}}); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		from        Sources
		stdin, want string
	}{
		{Sources{AskLogin: true, AskBecome: true}, "a\r\nb", "a b"},
		{Sources{AskLogin: true, AskBecome: true}, "a\n\n", "a a"},
		{Sources{LoginFile: "one", BecomeFile: "-"}, " b \n", "first  b "},
		{Sources{BecomeFile: "blank"}, "", "Empty password was provided from file (blank)"},
		{Sources{AskLogin: true}, "", "no answer to the prompt: EOF"},
	} {
		reader := Reader{Console: console.New(console.Streams{Stdin: strings.NewReader(c.stdin)}), Config: settings}
		found, err := reader.Connection(t.Context(), c.from)
		got := found.Login + " " + found.Become
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%+v: got %q, want %q", c.from, got, c.want)
		}
	}
}
