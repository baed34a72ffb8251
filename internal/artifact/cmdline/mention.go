// Package cmdline reads shell scripts and argument lists for the files and images that they fetch or make.
// It runs nothing.
package cmdline

import (
	"slices"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/command"
	"muster/internal/host/module/git"
	"muster/internal/host/module/hook"
	"muster/internal/py/shellwords"
)

// Hole stands in a script, and in a Mention, for text that is not known.
const Hole = module.Hole

// Verb is what a command does with a reference.
type Verb uint8

// Download is for a URL, and the next four are for an image. Load names none, and Unread is a command that fetches
// by rules of its own: its Reference says which command, or is a Hole. Compose and Apply are for the images that a
// Project or Manifests name. Interpret is a shell that may run what the script has downloaded.
const (
	Download Verb = iota
	Pull
	Make
	Load
	Push
	Unread
	Compose
	Apply
	Interpret
	// Install is a package manager, as its Reference says, which asks the host's own repositories.
	Install
	// Clone is `git clone`, of a Repository.
	Clone
)

// Mention is one reference in a command.
type Mention struct {
	Verb      Verb
	Reference string
	// Program is the name of the command.
	Program string
	Call

	// Login is USER:PASSWORD.
	Login    string
	Insecure bool
	Transfer
	Pulling
	Project    *Project
	Manifests  *Manifests
	Repository *git.Repository

	// Conditional says that the script may not come to the command, and Tolerated that it expects it to fail.
	Conditional, Tolerated bool

	background bool
	// heard is the setting in which the hook's words are to be read.
	heard setting
}

// Heard reads the words that the hook in front of the command has reported. The zero Mention stands for a script
// that was not read, whose output may go anywhere.
func (m Mention) Heard(words []string) []Mention {
	r, s := newReader(nil), m.heard
	if m.Words == nil || m.substituted && m.Saved {
		s.output = toFile
	}
	r.command(plainWords(words), s)
	return r.found
}

// Call is where a command is, and how it has to change for muster to fetch in its place.
type Call struct {
	// Obstacle is why that cannot be done, as in "because of ...". Without one, Place is where a hook goes.
	Obstacle string
	Place    hook.Place
	// Words are what the hook will hear. The one at Holder ends in Written, which is the reference as the command has it.
	Words   []string
	Holder  int
	Written string
	// Offline keeps the program from the network, once it has been served.
	Offline []hook.Edit
	// Through are the words that run a program as this one is run, such as `sudo -E`. Executable is its own.
	Through    []string
	Executable string
	// User is the one that Through changes to, unless that is root.
	User string
	// Dir is where the script has gone, from where it started. Env holds the variables that it has set.
	Dir string
	Env []string
}

// With returns the edit that puts text in the place of the reference.
func (c Call) With(text string) hook.Edit {
	old := c.Words[c.Holder]
	return hook.Edit{At: c.Holder, Old: old, New: []string{strings.TrimSuffix(old, c.Written) + text}}
}

// Of reads the command of a task, whose environment is env.
func Of(line command.Line, env []string) []Mention {
	r, s := newReader(env), setting{stdin: Input{Text: line.Stdin}}
	if line.Argv == nil && line.Shell {
		r.script(source{line.Text, func(offset, _ int) (hook.Place, bool) { return hook.Place{Offset: offset}, true }}, s)
		return r.mentions()
	}
	written := line.Argv
	if written == nil {
		written, _ = shellwords.Split(line.Text) // a line that does not split runs nothing
	}
	words := plainWords(written)
	for i, w := range words {
		// The module expands variables itself.
		if name, _, expands := strings.Cut(w.text, "$"); expands && line.Argv == nil && !strings.ContainsAny(w.text, " \n") {
			words[i].text = name + Hole
		}
	}
	r.command(words, s)
	return r.mentions()
}

// Words reads a command that no shell interprets.
func Words(words []string) []Mention { return Of(command.Line{Argv: words}, nil) }

func plainWords(texts []string) []word {
	words := make([]word, len(texts))
	for i, text := range texts {
		words[i] = word{text: text, source: source{text, func(offset, _ int) (hook.Place, bool) { return hook.Place{Word: i, Offset: offset}, true }}}
		words[i].start = &hook.Place{Word: i, Offset: hook.Whole}
	}
	return words
}

// Script reads a shell script, with variables from NAME=value entries. One that may fetch and does not parse is Unread.
func Script(text string, env []string) []Mention {
	return Of(command.Line{Text: text, Shell: true}, env)
}

func (r *reader) mentions() []Mention {
	if r.cutShort {
		return append(r.found, unread("the rest of a long script")...)
	}
	// An answer that the address of a download may be made of, such as a version, is part of that download.
	builds := slices.ContainsFunc(r.found, func(m Mention) bool { return m.Saved && strings.Contains(m.Reference, Hole) })
	for i := range r.found {
		m := &r.found[i]
		if m.Saved = m.Saved || builds && m.substituted; m.background && !r.waits {
			m.Obstacle = "the &, which may let it outlast its task"
		}
	}
	return r.found
}
