package module

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"muster/internal/base/value"
)

type sampleArgs struct {
	Path    Path        `arg:"path,required" alias:"dest"`
	State   string      `arg:"state" default:"no" oneof:"yes,no,link"`
	Count   Opt[int]    `arg:"count"`
	Force   bool        `arg:"force"`
	Names   []string    `arg:"names"`
	Headers *value.Dict `arg:"headers"`
	Token   string      `arg:"token,no_log"`
}

func (sampleArgs) Rules() Rules {
	return Rules{
		Exclusive: [][]string{{"count", "token"}},
		If:        []RequiredIf{{Option: "state", Is: "link", Needs: []string{"force"}}},
		By:        [][]string{{"headers", "names"}},
	}
}

func request(t *testing.T, args string) *Request {
	parsed, err := value.ParseJSON(args)
	if err != nil {
		t.Fatal(err)
	}
	return &Request{Args: parsed.(*value.Dict), Env: []string{"HOME=/home/x", "WORD=w"}}
}

func TestArguments(t *testing.T) {
	echo := Define("echo", func(_ context.Context, _ *Host, a sampleArgs) (Plan, error) {
		return Plan{Result: Result{Msg: value.Repr(value.From([]any{a.Path, a.State, a.Count.Or(-1), a.Force, a.Names, a.Headers, a.Token}))}}, nil
	})
	for args, want := range map[string]string{
		`{"dest": "~/$WORD/${WORD}/$NONE"}`:                               `['/home/x/w/w/$NONE', 'no', -1, False, [], {}, '']`,
		`{"path": 1, "state": true, "count": "2.0", "force": "on"}`:       `['1', 'yes', 2, True, [], {}, '']`,
		`{"path": "p", "names": "a,b", "headers": "k='v w', j=1"}`:        `['p', 'no', -1, False, ['a', 'b'], {'k': 'v w', 'j': '1'}, '']`,
		`{"path": "p", "names": 5, "headers": "{'k': 1}", "count": null}`: `['p', 'no', -1, False, ['5'], {'k': 1}, '']`,
		`{"path": "is hunter2", "token": "hunter2"}`:                      `['is ********', 'no', -1, False, [], {}, '********']`,
		`{}`:                                      "missing required arguments: path",
		`{"path": "p", "state": "x"}`:             "value of state must be one of: yes, no, link, got: x",
		`{"path": "p", "state": "link"}`:          "state is link but all of the following are missing: force",
		`{"path": "p", "headers": {}}`:            "missing parameter(s) required by 'headers': names",
		`{"path": "p", "count": 1, "token": "Z"}`: "parameters are mutually exclusive: count|token",
		`{"path": "p", "count": 1.5}`:             `argument 'count' is of type float and we were unable to convert to int: "1.5" cannot be converted to an int`,
		`{"path": "p", "count": "1e30"}`:          "argument 'count' is out of range: 1000000000000000019884624838656",
		`{"path": "p", "froce": 1}`: "Unsupported parameters for (echo) module: froce. " +
			"Supported parameters include: count, force, headers, names, path, state, token (dest).",
	} {
		if got := Run(t.Context(), echo, request(t, args)).Result.Text("msg"); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", args, got, want)
		}
	}
}

func TestUnsupportedOptionIsNamed(t *testing.T) {
	err := Bind("echo", request(t, `{"path": "p", "froce": 1}`).Args, &sampleArgs{})
	if fault, ok := errors.AsType[*ArgError](err); !ok || fault.Option != "froce" || len(fault.Supported) != 8 {
		t.Errorf("got %#v", err)
	}
}

func TestOnlyPlanningMayDecline(t *testing.T) {
	run := func(check bool, plan func() (Plan, error)) *Response {
		m := Define("m", func(context.Context, *Host, struct{}) (Plan, error) { return plan() })
		return Run(t.Context(), m, &Request{Check: check})
	}
	late := func() (Plan, error) {
		return Plan{Apply: func(context.Context, *Result) error { return UsePython("late") }}, nil
	}
	if r := run(false, func() (Plan, error) { return Plan{}, UsePython("early") }); r.Declined != "early" {
		t.Errorf("planning declined, and got %+v", r)
	}
	if r := run(false, late); r.Declined != "" || !r.Result.Flag("failed") {
		t.Errorf("applying declined, and got %+v", r)
	}
	if r := run(true, late); r.Result.Flag("failed") {
		t.Error("check mode applied the plan")
	}
	if r := run(false, func() (Plan, error) { panic("oops") }); !strings.Contains(r.Result.Text("msg"), "oops") {
		t.Errorf("a panic gave %s", value.Repr(r.Result))
	}
}

func TestCommands(t *testing.T) {
	h := NewHost(&Request{Env: []string{"WORD=w"}})
	for script, want := range map[string]Outcome{
		"echo $WORD; cat >&2; exit 3": {RC: 3, Stdout: "w\n", Stderr: "in"},
		"kill -9 $$":                  {RC: -9},
		"umask":                       {Stdout: "0027\n"},
	} {
		got, err := h.Run(t.Context(), Command{Argv: []string{"sh", "-c", script}, Stdin: strings.NewReader("in"), Umask: "027"})
		if got != want || err != nil {
			t.Errorf("%s: got %+v, %v", script, got, err)
		}
	}
}

type cancelOnWrite struct{ cancel context.CancelFunc }

func (w cancelOnWrite) Write(data []byte) (int, error) {
	w.cancel()
	return len(data), nil
}

func TestCancellingEndsACommandThatIgnoresSignals(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	c := Command{Argv: []string{"sh", "-c", "trap '' TERM; echo ready; sleep 600"}, Stdout: cancelOnWrite{cancel}}
	if _, err := NewHost(&Request{}).Run(ctx, c); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
