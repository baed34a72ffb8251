package summary

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"muster/internal/artifact/store"
	"muster/internal/base/value"
	"muster/internal/inspect/preflight"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/rehearsal"
	"muster/internal/run/event"
)

func want(host, reference string, verdict preflight.Verdict, changes ...func(*preflight.Want)) *preflight.Want {
	w := &preflight.Want{
		Ref: store.Ref{Kind: store.File, Reference: reference}, Task: &event.Task{Name: "get"}, Host: host, HostPlatform: "linux/amd64",
		Outcome: preflight.Outcome{Verdict: verdict},
	}
	for _, change := range changes {
		change(w)
	}
	return w
}

func possible(w *preflight.Want)  { w.Condition = &value.Unknown{Task: "ask"} }
func tolerated(w *preflight.Want) { w.Tolerated = true }
func mask(text string) string     { return strings.ReplaceAll(text, "hunter2", event.Mask) }

func surveyOf(wants ...*preflight.Want) *preflight.Survey { return &preflight.Survey{Wants: wants} }

func TestResult(t *testing.T) {
	for title, c := range map[string]struct {
		survey         *preflight.Survey
		normal, strict string
	}{
		"nothing":          {surveyOf(), Passed, Passed},
		"found and made":   {surveyOf(want("a", "x", preflight.Found), want("a", "y", preflight.Made)), Passed, Passed},
		"missing":          {surveyOf(want("a", "x", preflight.Missing)), Failed, Failed},
		"another platform": {surveyOf(want("a", "x", preflight.WrongPlatform)), Failed, Failed},
		"possibly needed":  {surveyOf(want("a", "x", preflight.Missing, possible)), Inconclusive, Doubtful},
		"tolerated":        {surveyOf(want("a", "x", preflight.Missing, tolerated)), Inconclusive, Doubtful},
		"not verified":     {surveyOf(want("a", "x", preflight.Unverified)), Inconclusive, Doubtful},
		"a gap":            {&preflight.Survey{Gaps: []rehearsal.Gap{{What: "include"}}}, Inconclusive, Doubtful},
		"refused variants": {&preflight.Survey{Variants: []preflight.Variants{{Mode: executor.RunOnceStrict}}}, Failed, Failed},
		"warned variants":  {&preflight.Survey{Variants: []preflight.Variants{{Mode: executor.RunOnceWarn}}}, Passed, Passed},
	} {
		if normal, strict := New(c.survey, false, mask).Result, New(c.survey, true, mask).Result; normal != c.normal || strict != c.strict {
			t.Errorf("%s: %s, and %s when strict; want %s and %s", title, normal, strict, c.normal, c.strict)
		}
	}
}

func TestWantsAreGroupedByPlatformAndReference(t *testing.T) {
	onARM := func(w *preflight.Want) { w.HostPlatform = "linux/arm64" }
	r := New(surveyOf(
		want("a", "http://h/y", preflight.Missing, possible), want("a", "http://h/x", preflight.Found),
		want("b", "http://h/x", preflight.Found), want("c", "http://h/x", preflight.Found, onARM),
	), false, mask)
	const listing = `linux/amd64
  found                 file  http://h/x
  missing               file  http://h/y  (possible)

linux/arm64
  found                 file  http://h/x

`
	if got := r.Listing(); got != listing {
		t.Errorf("got\n%swant\n%s", got, listing)
	}
	if got := fmt.Sprint(r.Artifacts[0].Uses[0].Hosts, " ", r.Conclusion()); got != "[a b] Preflight is inconclusive: 2 found, 1 missing." {
		t.Error(got)
	}
}

func TestWhatBlocksIsShownLast(t *testing.T) {
	survey := surveyOf(want("a", "http://h/a", preflight.Missing), want("a", "http://h/b", preflight.Missing, tolerated), want("a", "http://h/c", preflight.Found))
	survey.Gaps = []rehearsal.Gap{{Task: "up", Hosts: []string{"b"}, What: "module", Module: "helm"}, {Task: "up", Hosts: []string{"a"}, What: "module", Module: "helm"}}
	r := New(survey, false, mask)
	var headings []string
	for line := range strings.Lines(r.Problems()) {
		if line[0] != ' ' && line != "\n" {
			headings = append(headings, line)
		}
	}
	const expected = "warning: muster cannot tell what the module helm fetches\nwarning: missing: file http://h/b\nerror: missing: file http://h/a\n"
	if got := strings.Join(headings, ""); got != expected || fmt.Sprint(r.Gaps[0].Hosts) != "[a b]" {
		t.Errorf("got\n%swith a gap on %v", got, r.Gaps[0].Hosts)
	}
}

func TestSecretsAreLeftOut(t *testing.T) {
	survey := surveyOf(
		want("a", "http://h/hunter2", preflight.Missing, func(w *preflight.Want) { w.Outcome.Detail = "cannot get hunter2" }),
		want("a", "http://h/vaulted", preflight.Missing, func(w *preflight.Want) {
			w.Secrets, w.Variables = []string{"vaulted"}, []preflight.Variable{{Name: "part", Value: "vaulted"}}
		}),
		want("a", "http://h/unlogged", preflight.Missing, func(w *preflight.Want) { w.NoLog, w.Outcome.Detail = true, "no /unlogged here" }),
	)
	survey.Gaps = []rehearsal.Gap{{What: "task", Err: errors.New("unlogged"), NoLog: true}}
	r := New(survey, false, mask)
	document, err := json.Marshal(r)
	if err != nil {
		t.Fatal(err)
	}
	shown := r.Listing() + r.Problems() + string(document)
	for _, secret := range []string{"hunter2", "vaulted", "unlogged"} {
		if strings.Contains(shown, secret) || !strings.Contains(shown, "http://h/"+event.Mask) {
			t.Errorf("%s is not masked in\n%s", secret, shown)
		}
	}
}
