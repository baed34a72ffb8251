package session

import (
	"context"
	"io"
	"slices"

	"muster/internal/run/action"
	"muster/internal/session/console"
)

// terminal lets tasks ask the person who started the run. What a rehearsal was told is not asked again.
type terminal struct {
	console *console.Console
	stdout  io.Writer

	remembers        bool
	prompts, answers []string
	// next is the first of the answers that the current walk has not had.
	next int
}

// remember keeps the answers from now on. After rewind, the next walk of the playbooks is given them in their order.
func (t *terminal) remember() (rewind func()) {
	t.remembers = true
	return func() { t.next = 0 }
}

func (t *terminal) Ask(ctx context.Context, prompt string, hidden bool) (string, error) {
	for i := t.next; i < len(t.prompts); i++ {
		if t.prompts[i] == prompt {
			t.next = i + 1
			return t.answers[i], nil
		}
	}
	if !console.IsTerminal(t.console.Stdin) {
		return "", action.ErrNoTerminal
	}
	answer, err := t.console.Prompt(ctx, prompt, hidden)
	if err == nil && t.remembers {
		t.prompts, t.answers = slices.Insert(t.prompts, t.next, prompt), slices.Insert(t.answers, t.next, answer)
		t.next++
	}
	return answer, err
}

func (t *terminal) ReadLine(ctx context.Context, prompt string) (string, error) {
	return t.console.Prompt(ctx, prompt, false)
}

func (t *terminal) Streams() (io.Reader, io.Writer) { return t.console.Stdin, t.stdout }
