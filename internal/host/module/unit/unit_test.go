package unit

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"testing"

	"muster/internal/base/value"
	"muster/internal/host/module"
)

func call(ctx context.Context, m *module.Module, req module.Request, args map[string]any) *value.Dict {
	req.Module, req.Args = m.Name, value.From(args).(*value.Dict)
	return module.Run(ctx, m, &req).Result
}

// lock returns once the lock is held or refused. The result comes when the call ends.
func lock(ctx context.Context, dir, holder string, patience float64) (heartbeat io.Closer, result <-chan *value.Dict) {
	beats, heart := io.Pipe()
	acquired, signal := io.Pipe()
	ended := make(chan *value.Dict, 1)
	go func() {
		defer signal.Close()
		ended <- call(ctx, Lock(), module.Request{
			Inputs:  map[string]module.Input{Heartbeat: {Open: func(context.Context) (io.ReadCloser, error) { return beats, nil }}},
			Outputs: map[string]io.Writer{Acquired: signal},
		}, map[string]any{"dir": dir, "holder": holder, "patience": patience})
	}()
	_, _ = acquired.Read(make([]byte, 1)) // the result tells which it was
	return heart, ended
}

func TestLockKeepsOthersOut(t *testing.T) {
	root, ctx := t.TempDir(), t.Context()
	dir := filepath.Join(root, "web")
	write := func(holder string) *value.Dict {
		return call(ctx, Write(), module.Request{}, map[string]any{"dir": dir, "holder": holder, "record": "by " + holder})
	}
	read := func() string {
		result := call(ctx, Read(), module.Request{}, map[string]any{"root": root})
		return result.Dict("records").Text("web") + " " + value.Repr(result.List("busy"))
	}
	heartbeat, held := lock(ctx, dir, "alice", 600)
	_, refused := lock(ctx, dir, "bob", 600)
	write("alice")
	for _, result := range []*value.Dict{<-refused, write("bob")} {
		if result.Text("msg") != "it is being changed by alice" {
			t.Errorf("got %s", value.Repr(result))
		}
	}
	if got := read(); got != "by alice ['web']" {
		t.Errorf("got %s", got)
	}
	heartbeat.Close()
	<-held
	if write("bob"); read() != "by bob []" {
		t.Errorf("got %s", read())
	}
}

func TestLockOfASilentControllerEnds(t *testing.T) {
	root := t.TempDir()
	_, held := lock(t.Context(), filepath.Join(root, "web"), "alice", 0.01)
	if result := <-held; result.Flag("failed") {
		t.Error(value.Repr(result))
	}
	if left, err := os.ReadDir(root); err != nil || len(left) > 0 {
		t.Errorf("left %v (%v)", left, err)
	}
}

func TestWriteKeepsOnlyTheNamedFiles(t *testing.T) {
	dir := t.TempDir()
	for _, revision := range []string{"1", "2"} {
		if err := os.MkdirAll(FilesDir(dir, revision), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	call(t.Context(), Write(), module.Request{}, map[string]any{"dir": dir, "holder": "a", "record": "{}", "keep": []string{"2"}})
	left, _ := os.ReadDir(FilesDir(dir, ""))
	info, err := os.Stat(RecordPath(dir))
	if len(left) != 1 || left[0].Name() != "2" || err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("left %v, and a record %v (%v)", left, info, err)
	}
}
