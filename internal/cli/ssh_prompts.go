package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"muster/internal/connect/transport"
	"muster/internal/record/report"
)

// controllingTerminal is where ssh itself would ask, whatever the standard streams are.
const controllingTerminal = "/dev/tty"

// sshPrompts shows ssh's questions until ctx ends.
type sshPrompts struct {
	*app
	ctx context.Context
}

// sshTerminal returns nil when muster has no terminal.
func (a *app) sshTerminal(ctx context.Context) transport.Terminal {
	tty, err := os.OpenFile(controllingTerminal, os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	tty.Close()
	return sshPrompts{a, ctx}
}

func (p sshPrompts) Tell(text string) { p.note(text) }

func (p sshPrompts) Ask(question string, hidden bool) (string, error) {
	if err := p.ctx.Err(); err != nil {
		return "", err
	}
	tty, err := os.OpenFile(controllingTerminal, os.O_RDWR, 0)
	if err != nil {
		return "", err
	}
	defer tty.Close()
	// An answer that was typed ahead was not meant for this question.
	if err := discardInput(int(tty.Fd())); err != nil {
		return "", err
	}
	p.bus.Flush()
	question = report.Inert(strings.ReplaceAll(question, "\r", ""))
	if hidden {
		return promptHidden(p.ctx, tty, question)
	}
	fmt.Fprint(tty, question)
	return interruptible(p.ctx, func() ([]byte, error) { return readLine(tty) })
}
