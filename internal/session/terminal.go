package session

import (
	"context"
	"io"
	"slices"

	"muster/internal/run/action"
	"muster/internal/session/console"
)

// terminal lets tasks ask the person who started the run.
type terminal struct {
	*prompts
	console *console.Console
	stdout  io.Writer
}

func (t *terminal) ReadLine(ctx context.Context, prompt string) (string, error) {
	return t.console.Prompt(ctx, prompt, false)
}

func (t *terminal) Streams() (io.Reader, io.Writer) { return t.console.Stdin, t.stdout }

// Reply is what was typed at one prompt of a playbook.
type Reply struct{ Prompt, Answer string }

// prompts asks a playbook's questions. Once it remembers, a later walk of the playbooks is not asked again.
type prompts struct {
	console   *console.Console
	remembers bool
	replies   []Reply
	// next is the first of the replies that the current walk has not had.
	next int
}

// rewound gives the next walk the replies from the first on.
func (p *prompts) rewound() *prompts {
	p.next = 0
	return p
}

func (p *prompts) Ask(ctx context.Context, prompt string, hidden bool) (string, error) {
	for i := p.next; i < len(p.replies); i++ {
		if p.replies[i].Prompt == prompt {
			p.next = i + 1
			return p.replies[i].Answer, nil
		}
	}
	if !console.IsTerminal(p.console.Stdin) {
		return "", action.ErrNoTerminal
	}
	answer, err := p.console.Prompt(ctx, prompt, hidden)
	if err == nil && p.remembers {
		p.replies = slices.Insert(p.replies, p.next, Reply{prompt, answer})
		p.next++
	}
	return answer, err
}
