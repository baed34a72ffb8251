package remote_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/module"
)

// contract is what every kind of connection must do, with or without become.
func contract(t *testing.T, session *remote.Session) {
	dir := shellContract(t, session)
	t.Run("calls", func(t *testing.T) { testCalls(t, session) })
	t.Run("terminal", func(t *testing.T) { testTerminal(t, session) })
	t.Run("cancel", func(t *testing.T) { testCancel(t, session, dir) })
}

// shellContract is the part that needs no agent. It returns a temporary folder.
func shellContract(t *testing.T, session *remote.Session) string {
	dir, remove, err := session.TempDir(t.Context())
	check(t, err)
	t.Cleanup(remove)
	t.Run("exec", func(t *testing.T) {
		result, err := session.Exec(t.Context(), `cat; echo 'é "$x"' >&2; exit 3`, strings.NewReader("in\x00put"))
		check(t, err)
		equal(t, "stdout", result.Stdout, "in\x00put")
		equal(t, "stderr", strings.HasSuffix(result.Stderr, "é \"$x\"\n"), true)
		equal(t, "status", result.RC, 3)
	})
	t.Run("files", func(t *testing.T) { testFiles(t, session, dir+"/it's a $file") })
	return dir
}

func testFiles(t *testing.T, session *remote.Session, path string) {
	content := make([]byte, 5<<20+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	check(t, session.Put(t.Context(), path, bytes.NewReader(content)))
	var back bytes.Buffer
	check(t, session.Get(t.Context(), path, &back))
	equal(t, "the content is the same", bytes.Equal(back.Bytes(), content), true)

	failsWith(t, session.Get(t.Context(), path+".missing", io.Discard), "failed to transfer file from")
	broken := io.MultiReader(strings.NewReader("a part"), iotest.ErrReader(errors.New("bad sector")))
	failsWith(t, session.Put(t.Context(), path, broken), "bad sector")
}

func testTerminal(t *testing.T, session *remote.Session) {
	const line = `echo out; echo err >&2; { true </dev/tty; } 2>/dev/null && [ -t 0 ] && echo attached; (trap '' HUP; sleep 2 &) && exit 3`
	want := "out\n"
	if session.Target().Connection == "ssh" {
		want = "out\r\nerr\r\nattached\r\n"
	}
	result, err := session.ExecOnTerminal(t.Context(), line, nil)
	check(t, err)
	equal(t, "stdout", result.Stdout, want)
	equal(t, "status", result.RC, 3)
}

func testCalls(t *testing.T, session *remote.Session) {
	var callers sync.WaitGroup
	for caller := range 4 {
		callers.Go(func() {
			var batch []*module.Request
			for i := range 20 {
				batch = append(batch, request("ping", vars{"data": fmt.Sprint("{{ ", caller, i, " }}")}))
			}
			count := 0
			for response, err := range session.CallBatch(t.Context(), batch) {
				if err != nil {
					t.Error(err)
					return
				}
				echo, _ := response.Result.Get("ping")
				equal(t, "answer", value.Text(echo), batch[count].Args.Text("data"))
				equal(t, "marks", echo.(value.Str).Marks, value.Unsafe)
				count++
			}
			equal(t, "answers", count, len(batch))
		})
	}
	callers.Wait()
}

func testCancel(t *testing.T, session *remote.Session, dir string) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error)
	go func() {
		_, err := session.Exec(ctx, "echo $$ >"+dir+"/pid; "+awaitFile(dir+"/go")+"; echo out; echo err >&2; touch "+dir+"/done", nil)
		ended <- err
	}()
	var pid string
	eventually(t, "the command runs", func() bool {
		pid = sh(t, session, "cat "+dir+"/pid || true")
		return pid != ""
	})
	equal(t, "it runs", sh(t, session, running(pid)) != "", true)
	cancel()
	equal(t, "cancelled", errors.Is(<-ended, context.Canceled), true)
	sh(t, session, "touch "+dir+"/go")
	eventually(t, "it has finished", func() bool { return sh(t, session, "[ ! -e "+dir+"/done ] || echo yes") != "" })
}

// awaitFile is a command that waits until a file exists, or until its folder is gone with a failed test.
func awaitFile(path string) string {
	return "until [ -e " + path + " ] || [ ! -d " + filepath.Dir(path) + " ]; do sleep 0.05; done"
}

// running is a command that prints something while a process lives, and is not a zombie.
func running(pid string) string { return "grep -s 'State:.[^Z]' /proc/" + pid + "/status || true" }
