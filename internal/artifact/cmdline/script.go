package cmdline

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A script that is longer, or whose loops come to more commands, is not read to its end.
const (
	maxScript   = 256 << 10
	maxCommands = 10_000
	// maxNesting bounds the scripts within scripts, since one may eval itself.
	maxNesting = 16
)

type reader struct {
	variables map[string]string
	functions map[string]bool
	// dir is where cd has led, and written holds the files that the script has made, by their path from where it started.
	dir     string
	written map[string]Input

	found    []Mention
	commands int
	cutShort bool
	// mayHaveLeft is set once the script could have exited with success, and waits once it has called wait.
	mayHaveLeft, waits bool
}

func newReader(env []string) *reader {
	r := &reader{variables: map[string]string{}, functions: map[string]bool{}, written: map[string]Input{}}
	for _, entry := range env {
		name, content, _ := strings.Cut(entry, "=")
		r.variables[name] = content
	}
	return r
}

// setting is what the statements around a command mean for it.
type setting struct {
	conditional, tolerated, background bool
	// output is where what it prints goes, and arguments is where that of a command within its words does.
	output, arguments sink
	// file is the one that output goes to, if that is all that the file gets.
	file  string
	stdin Input
	// env holds the NAME=value words in front of it.
	env []string

	// source is the script that it is in, which is depth scripts deep. around tells how the shell of that is run.
	source source
	depth  int
	around Call
}

func (s setting) maybe() setting {
	s.conditional = true
	return s
}

func (s setting) tested() setting {
	s.tolerated = true
	return s
}

func (s setting) writingTo(output sink) setting {
	s.output, s.arguments, s.file, s.env = output, toNothing, "", nil
	return s
}

func (r *reader) script(from source, s setting) {
	if !mayMention(from.text) {
		return
	}
	if s.source, s.depth = from, s.depth+1; len(from.text) > maxScript || s.depth > maxNesting || r.commands > maxCommands {
		r.cutShort = true
	} else if file, err := syntax.NewParser().Parse(strings.NewReader(from.text), ""); err == nil {
		r.statements(file.Stmts, s)
	} else if slices.ContainsFunc(strings.Fields(from.text), isProgram) || HasAddress(from.text) {
		r.found = append(r.found, unread("a script that is not in the language of sh")...)
	}
}

func (r *reader) statements(list []*syntax.Stmt, s setting) {
	if len(list) > 1 {
		s.file = ""
	}
	for _, statement := range list {
		r.statement(statement, s)
	}
}

func (r *reader) subshell(list []*syntax.Stmt, s setting) {
	dir := r.dir
	r.statements(list, s)
	r.dir = dir
}

// statement returns what the statement prints, as far as that is known.
func (r *reader) statement(statement *syntax.Stmt, s setting) (printed Input) {
	s.tolerated = s.tolerated || statement.Negated || statement.Background
	s.background = s.background || statement.Background
	s = r.redirect(statement, s)
	switch c := statement.Cmd.(type) {
	case *syntax.CallExpr:
		if printed = r.call(c, s); s.file != "" {
			r.written[s.file] = printed
		}
	case *syntax.DeclClause:
		r.assign(c.Args, s)
	case *syntax.BinaryCmd:
		return r.binary(c, s)
	case *syntax.Block:
		r.statements(c.Stmts, s)
	case *syntax.Subshell:
		r.subshell(c.Stmts, s)
	case *syntax.TimeClause:
		if c.Stmt != nil {
			r.statement(c.Stmt, s)
		}
	case *syntax.IfClause:
		for s.file = ""; c != nil; c, s = c.Else, s.maybe() {
			r.statements(c.Cond, s.tested())
			r.statements(c.Then, s.maybe())
		}
	case *syntax.WhileClause:
		s.file = ""
		r.statements(c.Cond, s.tested())
		r.statements(c.Do, s.maybe())
	case *syntax.CaseClause:
		for _, item := range c.Items {
			r.statements(item.Stmts, s.maybe())
		}
	case *syntax.ForClause:
		s.file = ""
		r.loop(c, s)
	case *syntax.FuncDecl:
		if c.Name != nil {
			r.functions[c.Name.Value] = true
		}
		outer, dir := maps.Clone(r.variables), r.dir
		r.statement(c.Body, s.maybe())
		r.variables, r.dir = outer, dir
	}
	return printed
}

func (r *reader) binary(c *syntax.BinaryCmd, s setting) Input {
	left, right := s, s
	switch c.Op {
	case syntax.OrStmt:
		left.tolerated, right.conditional = s.tolerated || !exits(c.Y), true
	case syntax.AndStmt:
		right.conditional = s.conditional || isTest(c.X)
	default:
		right.stdin = r.statement(c.X, s.writingTo(r.sinkOf(c.Y, s.output)))
		return r.statement(c.Y, right)
	}
	r.statement(c.X, left)
	r.statement(c.Y, right)
	return Input{}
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
		if r.variables[over.Name.Value] = item.text; r.commands < maxCommands {
			r.commands++
			r.statements(c.Do, s)
		} else {
			r.cutShort = true
		}
	}
}

func (r *reader) call(c *syntax.CallExpr, s setting) Input {
	if len(c.Args) == 0 {
		r.assign(c.Assigns, s)
		return Input{}
	}
	for _, a := range c.Assigns {
		if a.Name != nil && a.Value != nil {
			s.env = append(slices.Clip(s.env), a.Name.Value+"="+r.text(a.Value.Parts, s))
		}
	}
	if name := programOf(c); isShell(name) || slices.Contains([]string{"eval", "source", "."}, name) {
		s.arguments = toShell
	}
	words := r.words(c.Args, s)
	s.arguments = toNothing
	if len(words) == 0 || r.functions[words[0].text] {
		return Input{}
	}
	switch name, args := words[0].text, texts(words[1:]); name {
	case "exit":
		r.mayHaveLeft = r.mayHaveLeft || len(args) == 0 || args[0] == "0"
	case "wait":
		r.waits = true
	case "cd", "pushd", "popd":
		if len(args) == 0 || strings.HasPrefix(args[len(args)-1], "-") || s.conditional && r.dir != "" {
			args = []string{Hole}
		}
		r.dir = r.path(args[len(args)-1])
	}
	return r.command(words, s)
}

// path returns a file's path from where the script started.
func (r *reader) path(name string) string { return Within(r.dir, name) }

// Within returns the path of a file as seen from outside a folder.
func Within(dir, name string) string {
	if path.IsAbs(name) || strings.HasPrefix(name, Hole) || strings.HasPrefix(name, "~") {
		return path.Clean(name)
	}
	return path.Join(dir, name)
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
