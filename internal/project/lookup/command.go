package lookup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"muster/internal/base/value"
	"muster/internal/py"
)

// output runs a shell command in the playbook's folder.
func (c call) output(lookup string, command value.Value) (string, error) {
	cmd := c.Config.Process.Command(c.Ctx, "/bin/sh", "-c", value.Text(command))
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = c.Config.Process.Path(c.baseDir()), c.Stderr, time.Second
	// What the command complains of may quote its secrets, so then it goes where they are masked.
	if secretMarks(command) != 0 || c.Hushed() {
		var complaints strings.Builder
		cmd.Stderr = &complaints
		defer func() {
			if text := strings.TrimSpace(complaints.String()); text != "" {
				c.Warn.Warnf(c.Pos, "The command of the %s lookup wrote: %s", lookup, text)
			}
		}()
	}
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", err
	}
	// A child of the shell may hold the pipe open after a cancelled shell has gone.
	defer context.AfterFunc(c.Ctx, func() { stdout.Close() })()
	text, readErr := readAll(stdout)
	stdout.Close()
	if err = cmd.Wait(); errors.Is(err, exec.ErrWaitDelay) {
		err = nil // the command has left a child behind
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("lookup_plugin.%s(%s) returned %d", lookup, value.Text(command), exit.ExitCode())
	}
	return text, cmp.Or(c.Ctx.Err(), readErr, err)
}

const maxOutput = 256 << 20

func readAll(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxOutput+1))
	if len(data) > maxOutput {
		return "", fmt.Errorf("the output is larger than the limit of %d MiB", maxOutput>>20)
	}
	return string(data), err
}

func pipe(c call, command value.Value) ([]value.Value, error) {
	text, err := c.output("pipe", command)
	return one(value.String(strings.TrimRightFunc(text, py.IsSpace)).Marked(secretMarks(command))), err
}

func lines(c call, command value.Value) ([]value.Value, error) {
	text, err := c.output("lines", command)
	return value.Mark(value.NewList(splitLines(text)...), secretMarks(command)).(*value.List).Items(), err
}

// secretMarks are those that a command passes on to its output, which may be its secret in another form.
func secretMarks(command value.Value) value.Marks {
	text, _ := command.(value.Str)
	return text.Marks & value.Secret
}

// splitLines cuts at LF, CRLF and CR.
func splitLines(text string) []value.Value {
	var out []value.Value
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
		out = append(out, value.String(strings.TrimSuffix(line, "\n")))
	}
	return out
}
