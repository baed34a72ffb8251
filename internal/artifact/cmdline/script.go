// Package cmdline reads shell scripts and argument lists for the files and images that they fetch or make.
// It runs nothing.
package cmdline

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"muster/internal/host/module"
	"muster/internal/host/module/command"
	"muster/internal/py/shellwords"
)

// Hole stands in a script, and in a Mention, for text that is not known.
const Hole = module.Hole

// Verb is what a command does with a reference.
type Verb uint8

// Download is for a URL, and the others are for an image. Load names none, and Unread is a command that fetches
// by rules of its own: its Reference says which command, or is a Hole.
const (
	Download Verb = iota
	Pull
	Make
	Load
	Push
	Unread
)

// Mention is one reference in a command.
type Mention struct {
	Verb      Verb
	Reference string
	// Program is the name of the command, and Executable the same with its path, quoted for a shell.
	Program, Executable string
	// Operands are the words of an Unread command among which is the one image that it needs.
	Operands []string

	// Platform and Namespace are those that a pull names, if any.
	Platform, Namespace string
	// Login is USER:PASSWORD, and each header is NAME: VALUE.
	Login    string
	Headers  []string
	Insecure bool
	// IfAbsent says that an image which the host has is not pulled again.
	IfAbsent bool
	// Elsewhere says that a pull names a socket or a store other than the usual one.
	Elsewhere bool
	// Saved says that a download goes to a file or a pipe, and is not just printed.
	Saved bool

	// Conditional says that the script may not come to the command, and Tolerated that it expects it to fail.
	Conditional, Tolerated bool
	// Alone says that the command is all that the script does.
	Alone bool
}

// Of reads the command of a task, whose environment is env.
func Of(line command.Line, env []string) []Mention {
	switch {
	case line.Argv != nil:
		return Words(line.Argv)
	case line.Shell:
		return Script(line.Text, env)
	}
	words, _ := shellwords.Split(line.Text) // a line that does not split runs nothing
	for i, word := range words {
		// The module expands variables itself.
		if name, _, expands := strings.Cut(word, "$"); expands && !strings.ContainsAny(word, " \n") {
			words[i] = name + Hole
		}
	}
	return Words(words)
}

// Words reads a command that no shell interprets.
func Words(words []string) []Mention {
	r := &reader{variables: map[string]string{}}
	r.command(words, setting{})
	return r.mentions()
}

// Script reads a shell script, with variables from NAME=value entries. One that may fetch and does not parse is Unread.
func Script(text string, env []string) []Mention {
	r := &reader{variables: map[string]string{}}
	for _, entry := range env {
		name, content, _ := strings.Cut(entry, "=")
		r.variables[name] = content
	}
	r.script(text, setting{})
	return r.mentions()
}

// A script that is longer, or whose loops come to more commands, is not read to its end.
const (
	maxScript   = 256 << 10
	maxCommands = 10_000
)

type reader struct {
	variables map[string]string
	found     []Mention
	commands  int
	cutShort  bool
	// mayHaveLeft is set once the script could have exited with success.
	mayHaveLeft bool
}

// setting is what the statements around a command mean for it.
type setting struct{ conditional, tolerated, captured bool }

func (s setting) maybe() setting {
	s.conditional = true
	return s
}

func (s setting) tested() setting {
	s.tolerated = true
	return s
}

func (r *reader) mentions() []Mention {
	if r.cutShort {
		return append(r.found, unread("the rest of a long script")...)
	}
	if r.commands == 1 && len(r.found) == 1 {
		r.found[0].Alone = true
	}
	return r.found
}

func (r *reader) script(text string, s setting) {
	if !mayMention(text) {
		return
	}
	if len(text) > maxScript {
		r.cutShort = true
	} else if file, err := syntax.NewParser().Parse(strings.NewReader(text), ""); err == nil {
		r.statements(file.Stmts, s)
	} else if slices.ContainsFunc(strings.Fields(text), isProgram) || HasAddress(text) {
		r.found = append(r.found, unread("a script that is not in the language of sh")...)
	}
}

func (r *reader) statements(list []*syntax.Stmt, s setting) {
	for _, statement := range list {
		r.statement(statement, s)
	}
}

func (r *reader) statement(statement *syntax.Stmt, s setting) {
	s.tolerated = s.tolerated || statement.Negated || statement.Background
	s.captured = s.captured || slices.ContainsFunc(statement.Redirs, r.savesOutput)
	r.input(statement, s)
	switch c := statement.Cmd.(type) {
	case *syntax.CallExpr:
		r.call(c, s)
	case *syntax.DeclClause:
		r.assign(c.Args, s)
	case *syntax.BinaryCmd:
		r.binary(c, s)
	case *syntax.Block:
		r.statements(c.Stmts, s)
	case *syntax.Subshell:
		r.statements(c.Stmts, s)
	case *syntax.TimeClause:
		if c.Stmt != nil {
			r.statement(c.Stmt, s)
		}
	case *syntax.IfClause:
		for ; c != nil; c, s = c.Else, s.maybe() {
			r.statements(c.Cond, s.tested())
			r.statements(c.Then, s.maybe())
		}
	case *syntax.WhileClause:
		r.statements(c.Cond, s.tested())
		r.statements(c.Do, s.maybe())
	case *syntax.CaseClause:
		for _, item := range c.Items {
			r.statements(item.Stmts, s.maybe())
		}
	case *syntax.ForClause:
		r.loop(c, s)
	case *syntax.FuncDecl:
		outer := maps.Clone(r.variables)
		r.statement(c.Body, s.maybe())
		r.variables = outer
	}
}

// input reads the commands that make a statement's standard input, and the input itself if a shell is given it.
func (r *reader) input(statement *syntax.Stmt, s setting) {
	for _, redirect := range statement.Redirs {
		word := cmp.Or(redirect.Hdoc, redirect.Word)
		inline := redirect.Hdoc != nil || redirect.Op == syntax.WordHdoc
		if word == nil || !inline && redirect.Op != syntax.RdrIn {
			continue
		}
		if text := r.text(word.Parts, s); inline && calls(statement, startsShell) {
			r.script(text, s)
		}
	}
}

func startsShell(name, argument string) bool {
	return isShell(name) || slices.Contains(wrappers[:], name) && isShell(argument)
}

func (r *reader) savesOutput(redirect *syntax.Redirect) bool {
	writes := redirect.Op == syntax.RdrOut || redirect.Op == syntax.AppOut
	return writes && (redirect.N == nil || redirect.N.Value == "1") && r.text(redirect.Word.Parts, setting{}) != "/dev/null"
}

func (r *reader) binary(c *syntax.BinaryCmd, s setting) {
	left, right := s, s
	switch c.Op {
	case syntax.OrStmt:
		left.tolerated, right.conditional = s.tolerated || !exits(c.Y), true
	case syntax.AndStmt:
		right.conditional = s.conditional || isTest(c.X)
	default:
		left.captured = true
	}
	r.statement(c.X, left)
	r.statement(c.Y, right)
}

// calls reports whether a statement has a command for which test holds, given its words as they are written.
func calls(statement *syntax.Stmt, test func(name, argument string) bool) (found bool) {
	syntax.Walk(statement, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.TestClause:
			found = found || test("[", "")
		case *syntax.CallExpr:
			words := append(slices.Clip(node.Args), &syntax.Word{}, &syntax.Word{})
			found = found || test(words[0].Lit(), words[1].Lit())
		}
		return !found
	})
	return found
}

func exits(statement *syntax.Stmt) bool {
	return calls(statement, func(name, status string) bool { return name == "false" || name == "exit" && status != "0" })
}

func isTest(statement *syntax.Stmt) bool {
	return statement.Negated || calls(statement, func(name, _ string) bool {
		return slices.Contains([]string{"[", "test", "grep", "which", "command"}, name)
	})
}

func (r *reader) loop(c *syntax.ForClause, s setting) {
	over, ok := c.Loop.(*syntax.WordIter)
	if !ok {
		r.statements(c.Do, s.maybe())
		return
	}
	for _, item := range r.words(over.Items, s) {
		if r.variables[over.Name.Value] = item; r.commands < maxCommands {
			r.commands++
			r.statements(c.Do, s)
		} else {
			r.cutShort = true
		}
	}
}

func (r *reader) call(c *syntax.CallExpr, s setting) {
	if len(c.Args) == 0 {
		r.assign(c.Assigns, s)
		return
	}
	for _, a := range c.Assigns {
		if a.Value != nil {
			r.text(a.Value.Parts, s) // for the commands in it; the value is the one command's alone
		}
	}
	words := r.words(c.Args, s)
	if len(words) > 0 && words[0] == "exit" && (len(words) == 1 || words[1] == "0") {
		r.mayHaveLeft = true
	}
	r.command(words, s)
}

func (r *reader) assign(assignments []*syntax.Assign, s setting) {
	for _, a := range assignments {
		if a.Name == nil || a.Naked {
			continue
		}
		content := ""
		if a.Value != nil {
			content = r.text(a.Value.Parts, s)
		}
		if old, set := r.variables[a.Name.Value]; a.Append || a.Array != nil || s.conditional && set && old != content || len(content) > maxScript {
			content = Hole
		}
		r.variables[a.Name.Value] = content
	}
}

// words expands arguments. A lone variable without quotes is split, as the shell splits it.
func (r *reader) words(list []*syntax.Word, s setting) (words []string) {
	for _, word := range list {
		text := r.text(word.Parts, s)
		if _, bare := word.Parts[0].(*syntax.ParamExp); bare && len(word.Parts) == 1 {
			words = append(words, strings.Fields(text)...)
		} else {
			words = append(words, text)
		}
	}
	return words
}

func (r *reader) text(parts []syntax.WordPart, s setting) string {
	var out strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			out.WriteString(unescape(part.Value))
		case *syntax.SglQuoted:
			out.WriteString(part.Value)
		case *syntax.DblQuoted:
			out.WriteString(r.text(part.Parts, s))
		case *syntax.ParamExp:
			out.WriteString(r.parameter(part))
		case *syntax.ProcSubst:
			r.statements(part.Stmts, setting{conditional: s.conditional, tolerated: s.tolerated, captured: true})
			out.WriteString("/dev/fd/63")
		case *syntax.CmdSubst:
			r.statements(part.Stmts, setting{conditional: s.conditional, tolerated: s.tolerated})
			out.WriteString(Hole)
		default:
			out.WriteString(Hole)
		}
	}
	return out.String()
}

func (r *reader) parameter(p *syntax.ParamExp) string {
	if p.Param == nil || p.Excl || p.Length || p.Index != nil || p.Slice != nil || p.Repl != nil || p.Exp != nil {
		return Hole
	}
	if content, set := r.variables[p.Param.Value]; set {
		return content
	}
	return Hole
}

func unescape(text string) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}
