package forkserver

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/test/testenv"
)

// host is a forkserver whose one Python module evaluates the code that it is given as parameters.
type host struct {
	*testing.T
	module      *module.Module
	interpreter string
	sent        atomic.Int32
}

func newHost(t *testing.T) *host {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	h := &host{T: t, module: Module(), interpreter: testenv.NeedProgram(t, "python3")}
	t.Cleanup(func() { h.module.Close() })
	return h
}

func (h *host) payload(context.Context) (io.ReadCloser, error) {
	h.sent.Add(1)
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	err := archive.AddFS(fstest.MapFS{
		"ansible/__init__.py": {}, "ansible/module_utils/__init__.py": {}, "ansible/module_utils/basic.py": {},
		"ansible/probe.py": {Data: []byte("import json, os, sys\nfrom ansible.module_utils import basic\n" +
			"exec(basic._ANSIBLE_ARGS)\nprint(json.dumps({'r': r}))\nsys.exit()\n")},
	})
	return io.NopCloser(&packed), errors.Join(err, archive.Close())
}

func (h *host) call(ctx context.Context, code string, env ...string) *module.Response {
	job, _ := json.Marshal(Job{Payload: "probe", Interpreter: h.interpreter, Python: &Entry{Name: "ansible.probe", Preload: []string{"ansible.module_utils.basic"}}})
	return module.Run(ctx, h.module, &module.Request{Env: env, Inputs: map[string]module.Input{
		InputJob: {Data: job}, InputParams: {Data: []byte(code)}, InputPayload: {Open: h.payload},
	}})
}

func (h *host) eval(code string, env ...string) string {
	result := h.call(h.Context(), code, env...).Result
	if r, ok := result.Get("r"); ok {
		return value.Text(r)
	}
	return value.Repr(result)
}

func TestNothingLeaksBetweenCalls(t *testing.T) {
	h := newHost(t)
	parent := h.eval("basic.leak = 1; os.chdir('/'); r = os.getppid()", "SECRET=1")
	if got, want := h.eval("r = [os.getppid(), hasattr(basic, 'leak'), os.getenv('SECRET'), os.getcwd() == '/']"), "["+parent+", False, None, False]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if h.sent.Load() != 1 {
		t.Errorf("the payload was sent %d times", h.sent.Load())
	}
}

func TestCallsRunSideBySide(t *testing.T) {
	h, fifo := newHost(t), filepath.Join(t.TempDir(), "fifo")
	h.eval(fmt.Sprintf("r = os.mkfifo(%q)", fifo))
	var both sync.WaitGroup
	both.Go(func() { h.eval(fmt.Sprintf("r = open(%q, 'w').write('hello')", fifo)) })
	if got := h.eval(fmt.Sprintf("r = open(%q).read()", fifo)); got != "hello" {
		t.Error(got)
	}
	both.Wait()
}

func TestExitIsPythons(t *testing.T) {
	h, dir := newHost(t), t.TempDir()
	h.eval(fmt.Sprintf("import atexit; atexit.register(os.mkdir, %q); f = open(%q, 'w'); r = f.write('kept')", dir+"/hook", dir+"/unclosed"))
	kept, _ := os.ReadFile(dir + "/unclosed")
	if _, err := os.Stat(dir + "/hook"); err != nil || string(kept) != "kept" {
		t.Errorf("hook: %v; file: %q", err, kept)
	}
	for code, want := range map[string]value.Int{"os.kill(os.getpid(), 9)": -9, "sys.exit(4)": 4, "1 / 0": 1} {
		if rc, _ := h.call(t.Context(), code).Result.Get("rc"); rc != want {
			t.Errorf("%s: rc %v", code, rc)
		}
	}
}

func TestAStalePythonIsReplaced(t *testing.T) {
	h, packages := newHost(t), t.TempDir()
	const code = "r = os.getppid()"
	before := h.eval(code, "PYTHONPATH="+packages)
	if err := os.WriteFile(packages+"/installed.py", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if after := h.eval(code, "PYTHONPATH="+packages); after == before || after == h.eval(code) {
		t.Errorf("process %s went on serving", after)
	}
	h.eval("os.kill(os.getppid(), 9); sys.stdin.close(); import time; time.sleep(60)")
	if got := h.eval("r = 'back'"); got != "back" {
		t.Error(got)
	}
}

func TestCancellingKillsTheModule(t *testing.T) {
	h, fifo := newHost(t), filepath.Join(t.TempDir(), "fifo")
	h.eval(fmt.Sprintf("r = os.mkfifo(%q)", fifo))
	ctx, cancel := context.WithCancel(t.Context())
	var call sync.WaitGroup
	call.Go(func() { h.call(ctx, fmt.Sprintf("os.system('sleep 600 >%s')", fifo)) })
	held, err := os.Open(fifo)
	if cancel(); err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	// This ends only when the module's own child has gone too.
	if _, err := io.ReadAll(held); err != nil {
		t.Error(err)
	}
	call.Wait()
}

func TestAPythonThatCannotServeDeclines(t *testing.T) {
	h := newHost(t)
	h.interpreter = "/no/such/python"
	if response := h.call(t.Context(), ""); response.Declined == "" {
		t.Error(value.Repr(response.Result))
	}
}

func TestStoreAvoidsAFolderThatOthersControl(t *testing.T) {
	open := t.TempDir()
	if err := os.Chmod(open, 0o777); err != nil {
		t.Fatal(err)
	}
	t.Setenv("XDG_CACHE_HOME", open)
	var store Store
	dir, err := store.Embedded(Python)
	store.Close()
	left, _ := os.ReadDir(open)
	if _, gone := os.Stat(dir); err != nil || gone == nil || len(left) > 0 {
		t.Errorf("tree %s (%v), and %v in the open folder", dir, err, left)
	}
}
