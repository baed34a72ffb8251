package transfer

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"muster/internal/base/compat"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/builtin"
	"muster/internal/host/wire"
	"muster/internal/project/config"
	"muster/internal/project/content"
	"muster/internal/project/datafile"
	"muster/internal/run/action"
	"muster/internal/run/event"
	"muster/internal/template/jinja"
)

// bench runs actions against an agent in this process, and counts what it pulls over the wire.
type bench struct {
	action.Link
	t           *testing.T
	files, host string
	calls       int
	pulled      atomic.Int64
	// beforeSend may change things between the action's look at them and the module's.
	beforeSend func()
}

func newBench(t *testing.T, files map[string]string) *bench {
	b := &bench{t: t, files: t.TempDir(), host: t.TempDir()}
	for name, text := range files {
		b.write(filepath.Join(b.files, name), text)
	}
	return b
}

func (b *bench) write(path, text string) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		b.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) expect(path, want string) {
	b.t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		b.t.Errorf("%s holds %.40q (%v), want %.40q", path, got, err, want)
	}
}

func (b *bench) Write(p []byte) (int, error) {
	b.pulled.Add(int64(len(p)))
	return len(p), nil
}

func (*bench) ActingVariable(string) (value.Value, bool, error) { return nil, false, nil }

func (b *bench) Send(ctx context.Context, req *module.Request) (*module.Response, error) {
	if b.calls++; b.beforeSend != nil {
		b.beforeSend()
	}
	for name, input := range req.Inputs {
		if input.Open != nil {
			req.Inputs[name] = module.Input{Open: func(ctx context.Context) (io.ReadCloser, error) {
				opened, err := input.Open(ctx)
				return struct {
					io.Reader
					io.Closer
				}{io.TeeReader(opened, b), opened}, err
			}}
		}
	}
	requests, toAgent := io.Pipe()
	answers, toController := io.Pipe()
	go func() { toController.CloseWithError(wire.NewServer(toController, agent{}).Serve(requests)) }()
	client := wire.NewClient(answers, toAgent)
	defer client.Close()
	return client.CallOne(ctx, wire.Login, req)
}

type agent struct{}

func (agent) Outdated(wire.Next) bool { return false }

func (agent) Handle(ctx context.Context, req *module.Request) *module.Response {
	return module.Run(ctx, builtin.Table()[req.Module], req)
}

type noVariables struct{}

func (noVariables) Lookup(string) (value.Value, value.Marks, bool) { return nil, 0, false }
func (noVariables) Names() []string                                { return nil }

func (b *bench) run(chosen action.Action, args map[string]any) *value.Dict {
	b.calls = 0
	b.pulled.Store(0)
	cfg, profile := config.Default(), compat.Current()
	task := &action.Task{
		Services: &action.Services{
			Config: cfg, Profile: profile, Files: &datafile.Loader{}, Content: content.New(cfg, nil, b.files), Modules: builtin.Table(),
			Bus: event.NewBus(),
		},
		Link: b, Host: "web", Args: value.From(args).(*value.Dict), Diff: true, SearchPath: []string{b.files},
		Eval: (&jinja.Env{Profile: profile}).Evaluator(b.t.Context(), noVariables{}),
	}
	result, err := chosen.Run(b.t.Context(), task)
	if err != nil {
		return module.FailedResult(err)
	}
	return result
}

func (b *bench) check(result *value.Dict, changed bool, pulledSize int) {
	b.t.Helper()
	if result.Flag("failed") || result.Flag("changed") != changed || b.calls != 1 || int(b.pulled.Load()) != pulledSize {
		b.t.Fatalf("%d calls pulled %d bytes and gave %s; want one call, %d bytes and changed=%v",
			b.calls, b.pulled.Load(), value.Repr(result), pulledSize, changed)
	}
}

func TestLargeFileTravelsOnlyWhenNeeded(t *testing.T) {
	large := strings.Repeat("x", inlineLimit+1)
	b, copier := newBench(t, map[string]string{"big": large}), Copy()
	args := map[string]any{"src": "big", "dest": b.host + "/new/"}
	b.check(b.run(copier, args), true, len(large))
	b.check(b.run(copier, args), false, 0)
	b.write(b.files+"/big", large+"more")
	b.check(b.run(copier, args), true, len(large)+4)
	b.expect(b.host+"/new/big", large+"more")
}

func TestSourceThatChangesInFlightLeavesTheOldFile(t *testing.T) {
	b := newBench(t, map[string]string{"big": strings.Repeat("x", inlineLimit+1)})
	b.write(b.host+"/big", "old")
	b.beforeSend = func() { b.write(b.files+"/big", strings.Repeat("y", inlineLimit+1)) }
	if result := b.run(Copy(), map[string]any{"src": "big", "dest": b.host}); !strings.Contains(result.Text("msg"), "Transfer failed") {
		t.Errorf("got %s", value.Repr(result))
	}
	b.expect(b.host+"/big", "old")
	if left, _ := os.ReadDir(b.host); len(left) != 1 {
		t.Errorf("left %v", left)
	}
}

func TestTreeSendsOnlyWhatDiffers(t *testing.T) {
	b, copier := newBench(t, map[string]string{"site/a": "1", "site/empty": "", "site/sub/b\xff": "22", "site/sub/c": "333"}), Copy()
	if err := os.Symlink("..", b.files+"/site/sub/up"); err != nil {
		t.Fatal(err)
	}
	args := map[string]any{"src": "site", "dest": b.host}
	b.check(b.run(copier, args), true, 6)
	b.check(b.run(copier, args), false, 0)
	b.write(b.host+"/site/sub/b\xff", "no")
	b.check(b.run(copier, args), true, 2)
	b.expect(b.host+"/site/sub/up/sub/b\xff", "22")
}

func TestContentAndItsDiff(t *testing.T) {
	b := newBench(t, nil)
	b.write(b.host+"/f", "old")
	result := b.run(Copy(), map[string]any{"content": map[string]any{"é": []int{1}}, "dest": b.host + "/f"})
	b.check(result, true, 0)
	const want = `{"\u00e9": [1]}`
	b.expect(b.host+"/f", want)
	if diff := result.List("diff").At(0).(*value.Dict); diff.Text("before") != "old" || diff.Text("after") != want {
		t.Errorf("diff is %s", value.Repr(diff))
	}
	b.check(b.run(Copy(), map[string]any{"content": "", "dest": b.host + "/f"}), true, 0)
	b.expect(b.host+"/f", "")
}

func TestTemplate(t *testing.T) {
	b := newBench(t, map[string]string{"templates/t.j2": "[[ 1 + 1 ]] é\n"})
	args := map[string]any{
		"src": "t.j2", "dest": b.host + "/f", "variable_start_string": "[[", "variable_end_string": "]]",
		"newline_sequence": `\r\n`, "output_encoding": "latin-1",
	}
	b.check(b.run(Template(), args), true, 0)
	b.check(b.run(Template(), args), false, 0)
	b.expect(b.host+"/f", "2 \xe9\r\n")
}

func TestAssembleFromTheController(t *testing.T) {
	b := newBench(t, map[string]string{"parts/1": "a", "parts/2": "b\n"})
	b.check(b.run(Assemble(), map[string]any{"src": "parts", "dest": b.host + "/f", "remote_src": false, "delimiter": "--"}), true, 0)
	b.expect(b.host+"/f", "a\n--\nb\n")
}

func TestFetch(t *testing.T) {
	b := newBench(t, nil)
	b.write(b.host+"/f", "text")
	args := map[string]any{"src": b.host + "/f", "dest": b.files}
	b.check(b.run(Fetch(), args), true, 0)
	b.check(b.run(Fetch(), args), false, 0)
	b.expect(filepath.Join(b.files, "web", b.host, "f"), "text")

	for _, src := range []value.Str{value.String("../../f"), value.String("/a/../../other/f").Marked(value.Unsafe)} {
		args["src"] = src
		if result := b.run(Fetch(), args); !strings.Contains(result.Text("msg"), "directory traversal") || b.calls != 0 {
			t.Errorf("%s gave %s", src.S, value.Repr(result))
		}
	}
}

func TestUnarchiveNeedsNoSourceOnceItsFileExists(t *testing.T) {
	b := newBench(t, nil)
	args := map[string]any{"src": "gone.tar", "dest": b.host, "creates": b.host}
	if result := b.run(Unarchive(), args); !result.Flag("skipped") {
		t.Errorf("got %s", value.Repr(result))
	}
	args["creates"] = b.host + "/f"
	if result := b.run(Unarchive(), args); !strings.Contains(result.Text("msg"), "Could not find or access") {
		t.Errorf("got %s", value.Repr(result))
	}
}
