package console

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
	console *Console
	ctx     context.Context
}

// ForSSH returns where ssh's questions go, or nil when there is no terminal.
func (c *Console) ForSSH(ctx context.Context) transport.Terminal {
	if !c.UseTerminal {
		return nil
	}
	tty, err := os.OpenFile(controllingTerminal, os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	tty.Close()
	return sshPrompts{c, ctx}
}

func (p sshPrompts) Tell(text string) { p.console.Note(text) }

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
	p.console.Bus.Flush()
	question = report.Inert(strings.ReplaceAll(question, "\r", ""))
	if hidden {
		return promptHidden(p.ctx, tty, question)
	}
	fmt.Fprint(tty, question)
	return interruptible(p.ctx, func() ([]byte, error) { return readLine(tty) })
}
