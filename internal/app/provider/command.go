package provider

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

// CommandName is the name under which the provider's binary acts as muster.
const CommandName = "muster"

const (
	// stopGrace is how long an interrupted command has to close its connections.
	stopGrace = 10 * time.Second
	// maxDetailLines limits how much of a command's output one diagnostic quotes.
	maxDetailLines = 40
)

// commandError is a command that ended with an exit code other than zero.
type commandError struct {
	code   int
	output string
}

func (e *commandError) Error() string {
	return lastLines(strings.ReplaceAll(e.output, "[ERROR]: ", ""))
}

func exitCode(err error) int {
	if failure, ok := errors.AsType[*commandError](err); ok {
		return failure.code
	}
	return 0
}

func lastLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-maxDetailLines):], "\n")
}

// run runs muster in a process of its own, which keeps the secrets and the settings of parallel resources apart.
func (p *musterProvider) run(ctx context.Context, args []string, stdin []byte, stdout io.Writer) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if p.vaultPasswordFile != "" {
		args = append(args, "--vault-password-file="+p.vaultPasswordFile)
	}
	var stderr strings.Builder
	command := exec.CommandContext(ctx, self, args...)
	command.Args[0], command.Env = CommandName, append(os.Environ(), "ANSIBLE_FORCE_COLOR=false")
	command.Stdin, command.Stdout, command.Stderr = bytes.NewReader(stdin), stdout, &stderr
	command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(os.Interrupt) }, stopGrace
	err = command.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return &commandError{exit.ExitCode(), stderr.String()}
	}
	return err
}

func flags(name string, values []string) (args []string) {
	for _, v := range values {
		args = append(args, "--"+name+"="+v)
	}
	return args
}

// inventoryOr returns the sources, or the provider's when there are none.
func (p *musterProvider) inventoryOr(sources []string) []string {
	if len(sources) == 0 {
		return p.inventory
	}
	return sources
}
