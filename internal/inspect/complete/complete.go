// Package complete finds the names that a shell offers for a flag or an argument.
//
// Pressing Tab is no consent to anything, and may happen in a stranger's checkout. So it only reads files: it runs no
// inventory script, plugin, lookup or password script, asks nothing, and keeps its problems to itself.
package complete

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"muster/internal/base/diag"
	"muster/internal/base/process"
	"muster/internal/project/config"
	"muster/internal/session"
)

// Line is what has been typed so far.
type Line struct {
	Inventory, Playbooks []string
	// Word is the unfinished word.
	Word string
}

// Candidate is a word to offer, and what a shell may show beside it.
type Candidate struct{ Word, About string }

// Source finds candidates. It may return those that do not start with the line's word.
type Source func(context.Context, *config.Config, Line) []Candidate

// patience is how long a source looks before it settles for what it has. One that is stuck on a file is left after as long again.
const patience = 3 * time.Second

// Ask returns the candidates of a source that continue the line's word, each once.
func Ask(ctx context.Context, source Source, line Line) []Candidate {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	answer := make(chan []Candidate, 1)
	go func() {
		defer close(answer)
		if settings, err := session.Settings(process.Environment{}, ignore); err == nil {
			answer <- source(ctx, settings, line)
		}
	}()
	select {
	case <-time.After(2 * patience):
		return nil
	case found := <-answer:
		return fitting(found, line.Word)
	}
}

func fitting(found []Candidate, word string) []Candidate {
	seen := map[string]bool{"": true}
	found = slices.DeleteFunc(found, func(c Candidate) bool {
		again := seen[c.Word]
		seen[c.Word] = true
		return again || !strings.HasPrefix(c.Word, word) || !isPrintable(c.Word)
	})
	for i := range found {
		if !isPrintable(found[i].About) {
			found[i].About = ""
		}
	}
	return found
}

func isPrintable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsPrint(c) })
}

func ignore(diag.Warning) {}

// after returns the names, each behind what the word has before its last part.
func after(head string, names []string) []Candidate {
	slices.Sort(names)
	found := make([]Candidate, len(names))
	for i, name := range names {
		found[i].Word = head + name
	}
	return found
}
