package testenv

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// WriteFile writes a file and the folders above it. A script is made executable.
func WriteFile(t testing.TB, path, text string) {
	t.Helper()
	mode := os.FileMode(0o644)
	if strings.HasPrefix(text, "#!") {
		mode = 0o755
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), mode)); err != nil {
		t.Fatal(err)
	}
}

// TypeAt runs a command to its end on a terminal, and returns what that showed.
// The dialogue is what to wait for and what to type then, in turn.
func TypeAt(t testing.TB, cmd *exec.Cmd, dialogue ...string) string {
	t.Helper()
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	var seen strings.Builder
	for screen := bufio.NewReader(terminal); ; {
		next, err := screen.ReadByte()
		if err != nil {
			break
		}
		if seen.WriteByte(next); len(dialogue) > 0 && strings.HasSuffix(seen.String(), dialogue[0]) {
			_, _ = io.WriteString(terminal, dialogue[1]) // a lost key shows in the output
			dialogue = dialogue[2:]
		}
	}
	_ = cmd.Wait() // the caller reads the exit code
	return seen.String()
}
