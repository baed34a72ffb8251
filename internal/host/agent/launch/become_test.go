package launch

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"muster/test/testenv"
)

// Rules in sudoers may depend on these shapes.
func TestCommandLine(t *testing.T) {
	for want, b := range map[string]Become{
		"exec sudo -H -S -n -p PROMPT -u db sh -c AGENT": {Method: "sudo", User: "db"},
		"exec sudo -H -S -p PROMPT sh -c AGENT":          {Method: "sudo", Password: "secret"},
		"exec sudo -HE --login -p PROMPT sh -c AGENT":    {Method: "sudo", Password: "secret", Flags: "-HnE --non-interactive --login"},
		"cd '/a b' && A=1 sudo -i -p PROMPT sh -c AGENT": {Method: "sudo", Exe: "A=1 sudo", Flags: "-i", Dir: "/a b"},
		"exec su -l root -c 'exec sh -c AGENT'":          {Method: "su", Flags: "-l"},
		"exec doas -n -u db sh -c AGENT":                 {Method: "doas", User: "db"},
		"exec doas sh -c AGENT":                          {Method: "doas", Password: "secret"},
	} {
		if b.Shell = "sh"; b.Outline() != want {
			t.Errorf("got %s, want %s", b.Outline(), want)
		}
	}
}

func TestAShellIsSparedOnlyWhereItHasNoWork(t *testing.T) {
	for line, want := range map[string]string{
		"exec env -u 'a b'": "env", "exec env $HOME": "/bin/sh", "exec env *": "/bin/sh", "exec env; true": "/bin/sh", "A=1 env": "/bin/sh",
		"exec ./env": "/bin/sh", "exec no-such-program": "/bin/sh", "exec": "/bin/sh",
	} {
		if got := InShell("/bin/sh")(line).Args[0]; got != want {
			t.Errorf("%s is run by %s", line, got)
		}
	}
	if got := InShell("/bin/bash")("exec env").Args[0]; got != "/bin/bash" {
		t.Errorf("a chosen shell gives way to %s", got)
	}
}

func TestAuthentication(t *testing.T) {
	const ask, run = `printf 'Mot de passe : ' >&2; read -r answer; `, `eval "$3"`
	for _, tc := range []struct{ name, su, password, want string }{
		{"no password is asked for", run, "secret", ""},
		{"a prompt in the host's language", ask + `[ "$answer" = secret ] && ` + run, "secret", ""},
		{"a banner comes first", `echo 'Last login: today'; echo 'Notice:' >&2; ` + run, "", ""},
		{"there is no password to give", ask + run, "", "Missing su password"},
		{"it is refused", ask + `echo 'su: Authentication failure' >&2; exit 1`, "secret", "Incorrect su password"},
		{"it is not given twice", ask + ask + run, "secret", "Incorrect su password"},
		{"an echo of it is masked", ask + `echo "no: $answer" >&2; exit 7`, "secret", "su could not become root (exit status 7): no: ********"},
		{"a refusal that quotes the command is no success", `echo "$3"; exit 1`, "", "su could not become root (exit status 1)"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			su := t.TempDir() + "/su"
			testenv.WriteFile(t, su, tc.su)
			b := Become{Method: "su", Exe: "exec sh " + su, Password: tc.password, Shell: "/bin/sh", Timeout: time.Minute}
			p, err := b.StartHere(t.Context(), InShell(b.Shell), "cat")
			if tc.want != "" {
				if refusal, ok := errors.AsType[*BecomeError](err); !ok || !strings.HasPrefix(refusal.Msg, tc.want) {
					t.Errorf("got %v, want %s", err, tc.want)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			defer p.Stop()
			// The command must get its own input, and no password with it.
			_, err = io.WriteString(p.Stdin, "data\n")
			if line, _ := p.Stdout.ReadString('\n'); line != "data\n" {
				t.Errorf("the command read %q (%v)", line, err)
			}
		})
	}
}
