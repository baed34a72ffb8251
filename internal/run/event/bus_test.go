package event_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/run/event"
	"muster/internal/run/event/eventtest"
)

type collector struct{ events []event.Event }

func (c *collector) Handle(_ time.Time, e event.Event) { c.events = append(c.events, e) }

func all[T event.Event](c *collector) (found []T) {
	for _, e := range c.events {
		if e, ok := e.(T); ok {
			found = append(found, e)
		}
	}
	return found
}

func TestKnownSecretsAreMasked(t *testing.T) {
	for _, test := range []struct {
		secrets    []string
		text, want string
	}{
		{[]string{"hunter2"}, "a hunter2 b hunter2", "a ******** b ********"},
		{[]string{"hunter2\n"}, "hunter2", "********"},
		{[]string{"ab3d", "ab3def"}, "ab3def", "********"},
		{[]string{"ab3de", "3defg"}, "-ab3defg-", "-********-"},
		{[]string{"postgres"}, "postgresql: postgres, -ppostgres", "postgresql: ********, -p********"},
		{[]string{"password", "True"}, "Missing sudo password: True", "Missing sudo password: True"},
		{[]string{"it's-1"}, `'it'"'"'s-1' it%27s-1`, "'********' ********"},
		{[]string{"hunter2"}, "cHc9aHVudGVyMgo= eGh1bnRlcjI=", "cHc9********go= eG********I="},
		{nil, "GET https://me:pw@host/x?token=abc failed", "GET https://********@host/x?token=******** failed"},
		{[]string{"no", ""}, "nothing", "nothing"},
		{[]string{`say "hi"`}, `{"a": "say \"hi\""}`, `{"a": "********"}`},
		{[]string{"-----BEGIN KEY-----\nMIIEvQIBADANBgkq\n"}, "MIIEvQIBADANBgkq", "********"},
	} {
		var got collector
		bus := event.NewBus(&got)
		for _, secret := range test.secrets {
			bus.AddSecret(secret)
		}
		bus.Emit(event.Message{Text: test.text})
		if text := all[event.Message](&got)[0].Text; text != test.want {
			t.Errorf("%q with secrets %q: got %q, want %q", test.text, test.secrets, text, test.want)
		}
	}
}

func TestResultsAreMaskedInACopy(t *testing.T) {
	var got collector
	run := eventtest.StartFrom("- debug: msg=hunter2\n", &got)
	run.AddSecret("hunter2")
	run.Begin("Use hunter2", "debug", 1)
	result := run.Result("web", event.Failed, `{"deep": [{"hunter2": "is hunter2"}]}`)
	result.Data.Set("derived", value.String("2retnuh").Marked(value.Secret))
	result.Err = diag.Errorf(run.Task.Pos, "bad hunter2")
	run.Emit(result)

	masked := all[event.Result](&got)[0]
	shown := value.Repr(masked.Data) + masked.Task.Name + masked.Task.Pos.Excerpt() + diag.Render(masked.Err)
	if strings.Contains(shown, "hunter2") || strings.Contains(shown, "2retnuh") {
		t.Errorf("a secret shows in %s", shown)
	}
	if want := "{'deep': [{'hunter2': 'is hunter2'}], 'derived': '2retnuh'}"; value.Repr(result.Data) != want {
		t.Errorf("the registered result became %s", value.Repr(result.Data))
	}
}

func TestLongNumbersOfAVaultAreSecrets(t *testing.T) {
	var got collector
	run := eventtest.Start(&got)
	run.AddSecrets(eventtest.Data(`{"pin": 86753090, "port": 5432}`))
	run.Begin("Show", "debug", 4)
	run.Finish("web", event.OK, `{"a": 86753090, "b": "5432 86753090"}`)
	if shown := value.Repr(all[event.Result](&got)[0].Data); shown != "{'a': '********', 'b': '5432 ********'}" {
		t.Errorf("got %s", shown)
	}
}

func TestNoLogKeepsOnlyTheOutcome(t *testing.T) {
	var got collector
	run := eventtest.Start(&got)
	run.Begin("Hidden", "command", 4)
	run.Task.NoLog = true
	result := run.Result("web", event.Failed, `{"changed": true, "attempts": 2, "retries": "private", "stdout": "private"}`)
	result.Err = errors.New("private")
	run.Emit(event.Output{Task: run.Task, Host: "web", Data: "private"})
	run.Emit(event.ItemResult{Result: result, Label: value.String("private")})

	item := all[event.ItemResult](&got)[0]
	if keys := item.Data.Names(); !slices.Equal(keys, []string{"censored", "attempts", "changed"}) {
		t.Errorf("kept %v", keys)
	}
	if item.Err != nil || value.Text(item.Label) == "private" || len(all[event.Output](&got)) > 0 {
		t.Errorf("private text got through: %+v", got.events)
	}
}

func TestStreamsAreMaskedWhereverTheyAreCut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(length int) string {
		letters := make([]byte, length)
		for i := range letters {
			letters[i] = "aab1 "[random.IntN(5)]
		}
		return string(letters)
	}
	for range 500 {
		var got collector
		run := eventtest.Start(&got)
		run.AddSecret(word(4))
		run.AddSecret(word(7))
		run.Begin("Stream", "command", 4)
		text := word(40)
		run.Emit(event.Message{Text: text})
		for rest := text; rest != ""; {
			cut := 1 + random.IntN(min(len(rest), 6))
			run.Emit(event.Output{Task: run.Task, Host: "web", Data: rest[:cut]})
			rest = rest[cut:]
		}
		run.Finish("web", event.OK, `{}`)
		joined := ""
		for _, out := range all[event.Output](&got) {
			joined += out.Data
		}
		if want := all[event.Message](&got)[0].Text; joined != want {
			t.Fatalf("%s in pieces gave %s, and whole %s", text, joined, want)
		}
	}
}

func TestWarningsShowOnce(t *testing.T) {
	var got collector
	run := eventtest.Start(&got)
	run.Begin("Warn", "command", 4)
	run.Warn(diag.Warning{Msg: "careful"})
	for _, host := range []string{"a", "b"} {
		run.Finish(host, event.OK, `{"warnings": ["careful"], "deprecations": [{"msg": "old"}]}`)
	}
	want := []event.Warning{{Warning: diag.Warning{Msg: "careful"}}, {Warning: diag.Warning{Msg: "old", Deprecated: true, FromModule: true}}}
	if warnings := all[event.Warning](&got); !slices.Equal(warnings, want) {
		t.Errorf("got %v", warnings)
	}
}

func TestCommandLinesLoseTheirExtraVariables(t *testing.T) {
	for command, want := range map[string]string{
		"-e a=1 site.yml":                   "-e ******** site.yml",
		"-ea=1 -vve b=2":                    "-e******** -vve ********",
		"--extra-vars=a=1 --extra a=1":      "--extra-vars=******** --extra ********",
		"-e @vars.yml -l east":              "-e @vars.yml -l east",
		"-least --ara-server=http://u:p@h/": "-least --ara-server=http://********@h/",
	} {
		var got collector
		event.NewBus(&got).Emit(event.RunStarted{Command: strings.Fields(command)})
		if shown := strings.Join(all[event.RunStarted](&got)[0].Command, " "); shown != want {
			t.Errorf("%s: got %s, want %s", command, shown, want)
		}
	}
}

func TestAPanicKeepsItsStackAndQuotesNothingUnderNoLog(t *testing.T) {
	var got collector
	bus := event.NewBus(&got)
	bus.AddSecret("hunter2")
	bus.Emit(event.Error{Err: diag.Panic("cannot use hunter2")})
	bus.Hush()()
	bus.Emit(event.Error{Err: diag.Panic("cannot use zebrafish")})
	for i, cause := range []string{"cannot use ********", "(censored due to no_log)"} {
		text := diag.Render(all[event.Error](&got)[i].Err)
		if !strings.HasPrefix(text, "this is a bug in muster: "+cause+"\n") || !strings.Contains(text, "bus_test.go:") {
			t.Error(text)
		}
	}
}
