package event_test

import (
	"strings"
	"testing"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/run/event"
	"muster/internal/run/event/eventtest"
)

func maskedDiff(before, after value.Value) *value.Dict {
	var got collector
	run := eventtest.Start(&got)
	run.AddSecret("new-1234")
	run.Begin("Write", "copy", 4)
	result := run.Result("web", event.OK, `{}`)
	result.Data.Set("diff", value.NewList(value.NewDict().Set("before", before).Set("after", after)))
	run.Emit(result)
	return all[event.Result](&got)[0].Data.List("diff").At(0).(*value.Dict)
}

func TestDiffsLoseASecretsOldValue(t *testing.T) {
	for _, test := range [][4]string{
		{"port=1|login=old|", "port=2|login=new-1234|", "port=1|login=* (old value)|", "port=2|login=*|"},
		{"dsn: 'me/old@db'", "dsn: 'me/new-1234@db'", "dsn: 'me/*@db' (old value)", "dsn: 'me/*@db'"},
		{"dsn: 'you/old@db'", "dsn: 'me/new-1234@db'", "dsn:*", "dsn: 'me/*@db'"},
		{"port 1|old|", "port 2|new-1234|", "port 1|* (old value)|", "port 2|*|"},
		{"renamed=old|", "login=new-1234|", "*|", "login=*|"},
		{"gone=1|login=new-1234|", "login=new-1234|", "gone=1|login=*|", "login=*|"},
		{"db_password: old|", "", "db_password: *|", ""},
		{"passwd: files|ssl_key = /etc/a|token: no", "passwd: files sss|", "passwd: files|ssl_key = /etc/a|token: no", "passwd: files sss|"},
	} {
		spell := strings.NewReplacer("|", "\n", "*", event.Mask).Replace
		diff := maskedDiff(value.String(spell(test[0])), value.String(spell(test[1])))
		if diff.Text("before") != spell(test[2]) || diff.Text("after") != spell(test[3]) {
			t.Errorf("%q: got %s", test[:2], value.Repr(diff))
		}
	}
	diff := maskedDiff(value.String("a\nb\n"), value.String("a\n").Marked(value.Secret))
	if got := value.Repr(diff); got != `{'before': '******** (old value)\n', 'after': '********\n'}` {
		t.Errorf("a vaulted file gives %s", got)
	}
	diff = maskedDiff(eventtest.Data(`{"data": {"a": "old", "b": 1}}`), eventtest.Data(`{"data": {"a": "new-1234", "b": 2}}`))
	if got := value.Repr(diff.Dict("before")); got != `{'data': {'a': '******** (old value)', 'b': 1}}` {
		t.Errorf("data gives %s", got)
	}
}

func TestKeysAndURLsAreMaskedInStreamsAndLines(t *testing.T) {
	const text = "get https://me:hush@host/\n-----BEGIN EC PRIVATE KEY-----\nhushAAAA\n-----END EC PRIVATE KEY-----\ndone"
	var got collector
	run := eventtest.Start(&got)
	run.Begin("Stream", "command", 4)
	for _, letter := range text {
		run.Emit(event.Output{Task: run.Task, Host: "web", Data: string(letter)})
	}
	result := run.Result("web", event.OK, `{}`)
	result.Data.Set("stdout_lines", value.Strings(strings.Split(text, "\n")))
	run.Emit(result)
	streamed := ""
	for _, out := range all[event.Output](&got) {
		streamed += out.Data
	}
	want := strings.NewReplacer("me:hush", event.Mask, "hushAAAA", event.Mask).Replace(text)
	lines := all[event.Result](&got)[0].Data.List("stdout_lines")
	if streamed != want || !value.Equal(lines, value.Strings(strings.Split(want, "\n"))) {
		t.Errorf("got %q and %s", streamed, value.Repr(lines))
	}
}

func TestExcerptsLeaveOutNoLogTasks(t *testing.T) {
	source := &diag.Source{Path: "site.yml", Text: `- no_log: yes
  shell: |
    hush
- {command: hush, "no_log": "{{ quiet }}"}
- block:
    - command: hush
  no_log: true
- command: plain
  no_log: false
- command: hush, as its include has no_log
- user: {name: plain, password: hush}
`}
	var got collector
	run := eventtest.Start(&got)
	run.Emit(event.TaskStarted{Task: &event.Task{NoLog: true, Pos: diag.Pos{Src: source, Line: 10}}})
	run.Warn(diag.Warning{Pos: diag.Pos{Src: source, Line: 11}})
	text := all[event.Warning](&got)[0].Pos.Src.Text
	if strings.Contains(text, "hush") || strings.Count(text, "plain") != 2 || strings.Count(text, "\n") != 11 {
		t.Errorf("got:\n%s", text)
	}
}
