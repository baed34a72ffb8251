package session

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"muster/internal/base/diag"
	"muster/internal/base/process"
	"muster/internal/base/value"
	"muster/internal/record/history"
	"muster/internal/run/event"
	"muster/internal/session/console"
)

// desk is a user's folder, with the options of a session that works there on the local hosts a and b.
type desk struct {
	*testing.T
	Options
	stdin          string
	stdout, stderr strings.Builder
}

// newDesk makes a file executable if it starts with #!.
func newDesk(t *testing.T, files map[string]string) *desk {
	dir, tree := t.TempDir(), fstest.MapFS{"ansible.cfg": {}}
	for name, text := range files {
		if tree[name] = (&fstest.MapFile{Data: []byte(text)}); strings.HasPrefix(text, "#!") {
			tree[name].Mode = 0o755
		}
	}
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	return &desk{T: t, Options: Options{
		Process: process.Environment{Dir: dir, Variables: []string{"XDG_STATE_HOME=" + dir, "ANSIBLE_CONFIG=" + dir + "/ansible.cfg"}},
		Compat:  "current", Inventory: []string{"a,b"}, Connection: Connection{Transport: "local"},
	}}
}

func (d *desk) setenv(variables ...string) {
	d.Process.Variables = append(d.Process.Variables, variables...)
}

func (d *desk) with(ctx context.Context, use func(*Session) error) (*Result, error) {
	d.Console = console.New(console.Streams{Stdin: strings.NewReader(d.stdin), Stdout: &d.stdout, Stderr: &d.stderr})
	return With(ctx, d.Options, use)
}

func (d *desk) play(ctx context.Context) (*Result, error) {
	return d.with(ctx, func(s *Session) error { return s.RunPlaybooks(ctx, Playbooks{Names: []string{"site.yml"}}) })
}

func (d *desk) succeeds() *Result {
	d.Helper()
	result, err := d.play(d.Context())
	if err != nil {
		d.Fatalf("%v\n%s%s", err, &d.stdout, &d.stderr)
	}
	return result
}

func (d *desk) path(name string) string { return filepath.Join(d.Process.Dir, name) }

func (d *desk) lastRun() history.Run {
	d.Helper()
	store, err := history.Open(d.path("muster"))
	if err != nil {
		d.Fatal(err)
	}
	defer store.Close()
	run, err := store.Run("last")
	if err != nil {
		d.Fatal(err)
	}
	return run
}

func tasks(lines ...string) string {
	return "- hosts: all\n  gather_facts: false\n  tasks:\n    - " + strings.Join(lines, "\n    - ") + "\n"
}

func TestResultTellsWhatHappened(t *testing.T) {
	d := newDesk(t, map[string]string{"site.yml": tasks(
		"{name: change, debug: , changed_when: inventory_hostname == 'a'}",
		"{name: harmless, fail: , ignore_errors: true}",
		"{name: break, shell: 'echo why >&2; exit 3', when: inventory_hostname == 'b'}",
	)})
	result, err := d.play(t.Context())
	if !errors.Is(err, ErrHostsFailed) {
		t.Errorf("got the error %v", err)
	}
	if want := []HostTask{{"a", "change"}}; !slices.Equal(result.Changes, want) {
		t.Errorf("got the changes %v", result.Changes)
	}
	if len(result.Failures) != 1 || result.Failures[0].HostTask != (HostTask{"b", "break"}) || result.Failures[0].Stderr != "why" {
		t.Errorf("got the failures %+v", result.Failures)
	}
	if !slices.Contains(result.Hosts, event.Stats{Host: "b", OK: 2, Failed: 1, Ignored: 1}) {
		t.Errorf("got the recap %+v", result.Hosts)
	}
	if !slices.Equal(result.Files, []string{d.path("site.yml")}) {
		t.Errorf("got the files %v", result.Files)
	}
}

func TestErrorsAreTypedAndShownOnce(t *testing.T) {
	for name, c := range map[string]struct {
		playbook string
		adjust   func(*desk)
		kind     any
		status   int
		text     string
	}{
		"usage":    {"", func(d *desk) { d.Output.Format = "xml" }, new(UsageError), 2, "choose one of"},
		"profile":  {"", func(d *desk) { d.Compat = "next-but-one" }, new(OptionsError), 5, "next-but-one"},
		"variable": {"", func(d *desk) { d.ExtraVars = []string{"[1]"} }, new(OptionsError), 5, "Invalid extra vars"},
		"syntax":   {"- hosts: [", func(*desk) {}, new(ParseError), 4, "site.yml:1"},
		"limit":    {"", func(d *desk) { d.Limit = "c" }, new(*diag.Error), 1, "no hosts to target"},
		// The script's own exit code is not the run's.
		"script": {"", func(d *desk) { d.Passwords.BecomeFile = "refuses" }, new(*diag.Error), 1, "refuses failed"},
	} {
		d := newDesk(t, map[string]string{"site.yml": c.playbook, "refuses": "#!/bin/sh\nexit 7"})
		c.adjust(d)
		result, err := d.play(t.Context())
		if !errors.As(err, c.kind) || ExitStatus(err) != c.status {
			t.Errorf("%s: got %#v, with the status %d", name, err, ExitStatus(err))
		}
		if shown := d.stderr.String(); len(result.Errors) != 1 || strings.Count(shown, "[ERROR]") != 1 || !strings.Contains(shown, c.text) {
			t.Errorf("%s: got %v, shown as %s", name, result.Errors, shown)
		}
	}
}

func TestSecretVariablesAreMaskedFromTheFirstEvent(t *testing.T) {
	d := newDesk(t, map[string]string{"site.yml": tasks(`fail: {msg: "{{ password }} and {{ password | reverse }}, {{ plain }}"}`)})
	d.Command, d.Output.Format = []string{"deploy", "hush-7Kq2-hush"}, "json"
	d.ExtraVars = []string{"password=outranked plain=outranked"}
	d.Variables = value.NewDict().Set("plain", value.String("{{ data }}"))
	d.SecretVariables = value.NewDict().Set("password", value.String("hush-7Kq2-hush"))
	result, _ := d.play(t.Context())
	if want := "******** and ********, {{ data }}"; len(result.Failures) != 2 || result.Failures[0].Msg != want {
		t.Errorf("got %+v", result.Failures)
	}
	if shown := d.stdout.String(); strings.Contains(shown, "hush") || strings.Contains(shown, "hsuh") || !strings.Contains(shown, "deploy") {
		t.Errorf("got %s", shown)
	}
}

func TestConnectionPasswordsAreAskedForBeforeAVaults(t *testing.T) {
	d := newDesk(t, map[string]string{"site.yml": tasks("ping:")})
	d.Passwords.AskLogin, d.Passwords.AskBecome, d.Vault.Ask, d.stdin = true, true, true, "one\ntwo\nthree\n"
	d.succeeds()
	if want := "SSH password: \nBECOME password[defaults to SSH password]: \nVault password: \n"; d.stderr.String() != want {
		t.Errorf("got %q", &d.stderr)
	}
}

func TestOptionsOutrankSettings(t *testing.T) {
	d := newDesk(t, map[string]string{
		"ansible.cfg": "[defaults]\nforks=3\nremote_user=settings\n[tags]\nskip=slow\n",
		"site.yml":    tasks(`assert: {that: ["ansible_forks == 2", "ansible_skip_tags | list == ['slow', 'x', 'y']", "ansible_check_mode"]}`),
	})
	d.Forks, d.SkipTags, d.Check = AllForks, []string{"x, y"}, true
	d.succeeds()
}

func TestAnInterruptLetsTheTaskFinishAndIsRecorded(t *testing.T) {
	d := newDesk(t, map[string]string{"site.yml": tasks("shell: echo > begun; cat go-on; touch finished", "shell: touch next")})
	d.Inventory = []string{"a,"}
	d.pipes("begun", "go-on")
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		// Opening a pipe waits for the task at its other end.
		_, _ = os.ReadFile(d.path("begun"))
		interrupt()
		_ = os.WriteFile(d.path("go-on"), nil, 0)
	}()
	if _, err := d.play(ctx); !errors.Is(err, ErrInterrupted) || ExitStatus(err) != 99 {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(d.path("finished")); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(d.path("next")); err == nil {
		t.Error("a task began after the interrupt")
	}
	if run := d.lastRun(); run.Status != history.Interrupted {
		t.Errorf("the history has %+v", run)
	}
}

func TestAModuleRunsByItself(t *testing.T) {
	d := newDesk(t, nil)
	_, err := d.with(t.Context(), func(s *Session) error {
		return s.RunModule(t.Context(), Module{Pattern: "b", Args: "echo hello", Tree: "results"})
	})
	if want := "b | CHANGED | rc=0 >>\nhello\n"; err != nil || d.stdout.String() != want {
		t.Errorf("got %q (%v)", &d.stdout, err)
	}
	if _, err := os.Stat(d.path("results/b")); err != nil {
		t.Error(err)
	}
}
