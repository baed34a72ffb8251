package report

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"muster/internal/base/compat"
	"muster/internal/run/event"
	"muster/internal/run/event/eventtest"
)

// The default style is compared with Ansible's own output in package cli.

func show(options Options, play func(...event.Sink)) string {
	var out bytes.Buffer
	options.Stdout, options.Stderr, options.Profile = &out, &out, compat.Current()
	play(NewConsole(options))
	return out.String()
}

func expect(t *testing.T, got string, want []string, unwanted ...string) {
	t.Helper()
	for _, text := range want {
		if !strings.Contains(got, text) {
			t.Errorf("%q is missing from:\n%s", text, got)
		}
	}
	for _, text := range unwanted {
		if strings.Contains(got, text) {
			t.Errorf("%q is in:\n%s", text, got)
		}
	}
}

func isInert(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' })
}

func TestHostileTextIsInertInEveryStyle(t *testing.T) {
	for _, style := range []Style{Default, Minimal, Oneline, Compact, JSON} {
		for _, yaml := range []bool{false, true} {
			var log bytes.Buffer
			got := show(Options{Style: style, Log: &log, Slowest: true, YAMLResults: yaml}, eventtest.Mixed) + log.String()
			if !isInert(got) || !strings.Contains(got, `\u001b[2J\u009b`) {
				t.Errorf("%s: %q", style, got)
			}
		}
	}
}

func TestCompactShowsOnlyChangesAndFailures(t *testing.T) {
	expect(t, show(Options{Style: Compact}, eventtest.Mixed), []string{"PLAY [Web servers]", "changed: [web1]", "fatal: [web2]"}, "ok: [", "skipping")
	expect(t, show(Options{Style: Compact}, func(sinks ...event.Sink) {
		run := eventtest.Start(sinks...)
		run.Begin("Quiet", "ping", 4)
		run.Finish("web1", event.OK, `{}`)
		run.Emit(event.Recap{Hosts: []event.Stats{{Host: "web1", OK: 1}}})
		run.End(0)
	}), []string{"1 host with nothing to change"}, "Web servers", "Quiet", "web1")
}

func TestProgressIsErasedBeforeOtherOutput(t *testing.T) {
	var out bytes.Buffer
	console := NewConsole(Options{Stdout: &out, Profile: compat.Current(), Style: Compact, Terminal: 100})
	run := eventtest.Start(console)
	run.Begin("Fetch", "get_url", 4)
	run.Emit(event.Transfer{Name: "app.tgz", Done: 500, Total: 2000})
	console.mu.Lock()
	console.refresh()
	console.mu.Unlock()
	run.Flush()
	expect(t, out.String(), []string{"[=====               ] 500 B of 2.0 kB  app.tgz\n", "task 1: Fetch\n\x1b[2A\r\x1b[J"})
}

func TestALogGetsALineForSlowTransfersOnly(t *testing.T) {
	got := show(Options{}, func(sinks ...event.Sink) {
		start := time.Now()
		for second := range int64(8) {
			at := start.Add(time.Duration(second) * time.Second)
			sinks[0].Handle(at, event.Transfer{Name: "slow", Host: "web", Done: second * 1e6, Total: 7e6, Finished: second == 7})
			sinks[0].Handle(at, event.Transfer{Name: "quick", Finished: true})
		}
		sinks[0].Handle(start, event.RunEnded{})
	})
	if want := "transferring: [web] slow: 5.0 MB of 7.0 MB, 1.0 MB/s\ntransferred: [web] slow: 7.0 MB in 7.00s\n"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestStreamsAreShownInWholeLines(t *testing.T) {
	expect(t, show(Options{}, func(sinks ...event.Sink) {
		run := eventtest.Start(sinks...)
		run.Begin("Talk", "command", 4)
		for _, out := range []event.Output{
			{Host: "a", Stream: event.Stdout, Data: "on"}, {Host: "b", Stream: event.Stderr, Data: "50%\r\x1b[K\n"},
			{Host: "a", Stream: event.Stdout, Data: "e\r"}, {Host: "a", Stream: event.Stdout, Data: "\ntwo"},
		} {
			out.Task = run.Task
			run.Emit(out)
		}
		run.Finish("a", event.OK, `{}`)
		run.End(0)
	}), []string{"*\nb ! 50%\nb ! \\u001b[K\na | one\na | two\nok: [a]\n"})
}

func TestProfileNamesSlowTasksAndPython(t *testing.T) {
	expect(t, show(Options{Slowest: true}, func(sinks ...event.Sink) {
		run := eventtest.Start(sinks...)
		run.Begin("Quick", "ping", 4)
		run.Finish("a", event.OK, `{}`)
		run.Begin("Slow", "git", 9)
		slow := run.Result("a", event.OK, `{}`)
		slow.Duration, slow.Python = 2*time.Second, "git has no native version"
		run.Emit(slow)
		run.End(0)
	}), []string{"*\n   2.00s  Slow (/srv/site.yml:9)\n   1.0ms  Quick", "IN PYTHON", "git has no native version"})
}

func TestColors(t *testing.T) {
	colors, err := NewColors(func(key string) string { return map[string]string{"changed": "rgb520"}[key] })
	if err != nil {
		t.Fatal(err)
	}
	expect(t, show(Options{Colors: colors}, eventtest.Mixed), []string{
		"\x1b[0;32mok: [web2]\x1b[0m\n", "\x1b[38;5;208mchanged: [web1]\x1b[0m\n",
		"\x1b[0;31mweb2\x1b[0m                       : \x1b[0;32mok=1   \x1b[0m changed=0   ",
	})
	if _, err := NewColors(func(string) string { return "mauve" }); err == nil {
		t.Error("an unknown colour was accepted")
	}
}

func TestADiffsLinesAreColouredByTheirMarkAlone(t *testing.T) {
	colors, err := NewColors(func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	expect(t, show(Options{Colors: colors}, func(sinks ...event.Sink) {
		run := eventtest.Start(sinks...)
		run.Begin("Write", "copy", 4)
		result := run.Result("web1", event.OK, `{"changed": true, "diff": {"before": "@@ a\n-- b\n\\ c\n", "after": "@@ a\n++ d\n@@ e\n"}}`)
		result.ShowDiff = true
		run.Emit(result)
		run.End(0)
	}), []string{"\n @@ a\n", "\x1b[0;31m--- b", "\x1b[0;31m-\\ c", "\x1b[0;32m+++ d", "\x1b[0;32m+@@ e"})
}

func TestMinimalShowsAFailedCommandsOutput(t *testing.T) {
	expect(t, show(Options{Style: Minimal}, func(sinks ...event.Sink) {
		run := eventtest.Start(sinks...)
		run.Begin("shell", "shell", 4)
		run.Finish("web", event.Failed, `{"rc": 3, "stderr": "no", "msg": "non-zero return code"}`)
		run.End(2)
	}), []string{"[ERROR]: Task failed: Module failed: non-zero return code\n", "web | FAILED | rc=3 >>\nnonon-zero return code\n"})
}

func TestTreeStaysInItsFolder(t *testing.T) {
	tree := filepath.Join(t.TempDir(), "tree")
	show(Options{Style: Minimal, Tree: tree}, func(sinks ...event.Sink) {
		run := eventtest.Start(sinks...)
		run.Begin("ping", "ping", 4)
		run.Finish("../web", event.OK, `{"ping": "pong", "changed": false}`)
		run.End(0)
	})
	if data, err := os.ReadFile(filepath.Join(tree, "..%2Fweb")); string(data) != `{"changed": false, "ping": "pong"}` {
		t.Errorf("got %s, %v", data, err)
	}
}

func TestJSONLinesAreStrict(t *testing.T) {
	var out bytes.Buffer
	eventtest.Mixed(NewJSONLines(&out, 0))
	run := eventtest.Start(NewJSONLines(&out, 0))
	run.Begin("Odd", "debug", 4)
	run.Finish("web", event.OK, `{"n": [NaN], "ansible_facts": {"ansible_env": {"A": "from-the-environment"}}}`)
	run.End(0)
	for line := range strings.Lines(out.String()) {
		var got struct {
			Version int
			Time    time.Time
			Event   string
		}
		if err := json.Unmarshal([]byte(line), &got); err != nil || got.Version != 1 || got.Event == "" || !isInert(line) {
			t.Errorf("%q: %v", line, err)
		}
	}
	expect(t, out.String(), []string{`"host":"web1","status":"changed"`, `"n":["nan"]`, `"exit_code":2`}, "from-the-")
}

func TestStoredSourcesLoseLiteralCredentials(t *testing.T) {
	for line, want := range map[string]string{
		"db_password: open sesame":           "db_password: ********",
		`{"api_key": "abc", "a": 1}`:         `{"api_key": ********, "a": 1}`,
		"web ansible_ssh_pass=abc port=22":   "web ansible_ssh_pass=******** port=22",
		`password: "{{ vault_password }}"`:   "",
		"token: !vault |":                    "",
		"when: token == 'x' and bypass: yes": "",
		"key: visible":                       "",
	} {
		if want == "" {
			want = line
		}
		if got := StoredSource(line); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func BenchmarkConsole200000Results(b *testing.B) {
	for b.Loop() {
		eventtest.Large(10_000, 20, NewConsole(Options{Stdout: io.Discard, Profile: compat.Current()}))
	}
}
