package agent_test

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"muster/internal/host/agent"
	"muster/internal/host/wire"
)

func TestExec(t *testing.T) {
	large := strings.Repeat("0123456789abcde\n", 1<<19)
	for _, tc := range []struct {
		name           string
		exec           agent.Exec
		stdout, stderr string
		rc             int64
	}{
		{"two outputs and a status", agent.Exec{Line: "echo out; echo err >&2; exit 3"}, "out\n", "err\n", 3},
		{"a signal counts as the shell counts it", agent.Exec{Line: "kill -TERM $$"}, "", "", 143},
		{"no input is an empty one", agent.Exec{Line: "cat"}, "", "", 0},
		{"more than a pipe holds, each way", agent.Exec{Line: "cat", Stdin: strings.NewReader(large)}, large, "", 0},
		{"input that is not read", agent.Exec{Line: "head -c 3", Stdin: strings.NewReader(large)}, "012", "", 0},
		{"a terminal takes both outputs", agent.Exec{Line: "test -t 0 && echo out && echo err >&2", Terminal: true}, "out\r\nerr\r\n", "", 0},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var stdout, stderr strings.Builder
			tc.exec.Shell, tc.exec.Stdout, tc.exec.Stderr = "sh", &stdout, &stderr
			rc := agent.Int(connect(t).call(wire.Login, tc.exec.Request()), "rc")
			if rc != tc.rc || stdout.String() != tc.stdout || stderr.String() != tc.stderr {
				t.Errorf("status %d, %d bytes of output %.40q, errors %q", rc, stdout.Len(), stdout.String(), stderr.String())
			}
		})
	}
}

func TestInputThatBreaksOffIsNotTakenForTheWhole(t *testing.T) {
	c := connect(t)
	broken := io.MultiReader(strings.NewReader("part"), iotest.ErrReader(errors.New("the disk failed")))
	exec := agent.Exec{Shell: "sh", Line: "cat >draft && mv draft whole", Stdin: broken, Stdout: io.Discard, Stderr: io.Discard}
	err := <-c.start(t.Context(), wire.Login, exec.Request())
	if c.leave(); err == nil || c.has("whole") {
		t.Errorf("the command went on: %v", err)
	}
}

func TestOutputArrivesWhileTheCommandRuns(t *testing.T) {
	c := connect(t)
	reached := c.gate("gate")
	live, w := io.Pipe()
	req := shell("echo first; cat gate")
	req.Outputs = map[string]io.Writer{"stdout": w}
	done := c.start(t.Context(), wire.Login, req)
	open := reached()
	if line, err := bufio.NewReader(live).ReadString('\n'); line != "first\n" {
		t.Errorf("got %q, %v", line, err)
	}
	open()
	check(t, <-done)
}
