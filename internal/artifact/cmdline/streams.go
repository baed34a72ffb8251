package cmdline

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// sink is what becomes of a command's output. The later ones make more of it.
type sink uint8

const (
	// toNothing is for output that is printed, dropped or only looked at.
	toNothing sink = iota
	toVariable
	// toFile is also for a program that unpacks or installs it.
	toFile
	toShell
)

// filters pick something out of an answer. What they are given is saved only if what they print is.
var filters = [...]string{"grep", "egrep", "fgrep", "jq", "yq", "awk", "sed", "cut", "head", "tail", "wc", "tr", "sort", "uniq", "cat", "xmllint"}

// Input is content that a command reads. At most one of the fields is set, and none if nothing is known of it.
type Input struct {
	Text string
	// Path is from where the script started.
	Path string
	URL  string

	source source
}

// redirect returns the setting of a statement's command, and reads the commands that make its input.
func (r *reader) redirect(statement *syntax.Stmt, s setting) setting {
	if c, ok := statement.Cmd.(*syntax.CallExpr); ok && isShell(programOf(c)) {
		s.arguments = toShell
	}
	for _, redirect := range statement.Redirs {
		switch {
		case redirect.Hdoc != nil:
			s.stdin = Input{Text: r.document(redirect, s), source: s.sourceOf(redirect.Hdoc)}
		case redirect.Word == nil:
		case redirect.Op == syntax.WordHdoc:
			s.stdin = Input{Text: r.text(redirect.Word.Parts, s), source: s.sourceOf(redirect.Word)}
		case redirect.Op == syntax.RdrIn:
			s.stdin = r.file(r.text(redirect.Word.Parts, s))
		case writesOutput(redirect):
			name := r.text(redirect.Word.Parts, s)
			if s.output, s.file = toFile, r.path(name); name == "/dev/null" {
				s.output, s.file = toNothing, ""
			} else if r.written[s.file] = (Input{}); redirect.Op == syntax.AppOut {
				s.file = ""
			}
		}
	}
	s.arguments = toNothing
	return s
}

func writesOutput(redirect *syntax.Redirect) bool {
	writes := slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrAll}, redirect.Op)
	return writes && (redirect.N == nil || redirect.N.Value == "1")
}

// file returns what a file holds, if the script has made it, and else its path.
func (r *reader) file(name string) Input {
	if content, made := r.written[r.path(name)]; made || strings.HasPrefix(name, "/dev/") {
		return content
	}
	return Input{Path: r.path(name)}
}

// sinkOf returns what a statement makes of its input, given where its output goes.
func (r *reader) sinkOf(statement *syntax.Stmt, output sink) sink {
	for _, redirect := range statement.Redirs {
		if writesOutput(redirect) && redirect.Word != nil {
			if output = toFile; redirect.Word.Lit() == "/dev/null" {
				output = toNothing
			}
		}
	}
	switch c := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		return r.sinkOf(c.X, r.sinkOf(c.Y, output))
	case *syntax.CallExpr:
		name := programOf(c)
		prettifies := slices.ContainsFunc(c.Args, func(w *syntax.Word) bool { return w.Lit() == "json.tool" })
		if isShell(name) {
			return toShell
		} else if slices.Contains(filters[:], name) || prettifies {
			return output
		}
	}
	return toFile
}

// programOf returns the name of the program that a command runs, if that is spelled out.
func programOf(c *syntax.CallExpr) string {
	words := make([]string, len(c.Args))
	for i, w := range c.Args {
		if words[i] = w.Lit(); words[i] == "" && len(w.Parts) > 0 {
			// Only a NAME= matters in a word that has quotes or variables.
			if start, ok := w.Parts[0].(*syntax.Lit); ok {
				words[i] = start.Value
			}
		}
	}
	if at := unwrap(words).program; at < len(words) {
		return path.Base(words[at])
	}
	return ""
}

// prints returns the output of the programs that pass content on, and notes the files that they make.
func (r *reader) prints(program string, args []string, s setting) Input {
	switch {
	case program == "cat" && (len(args) == 0 || slices.Equal(args, []string{"-"})):
		return s.stdin
	case program == "cat" && len(args) == 1:
		return r.file(args[0])
	case program == "echo" && len(args) == 1 && !strings.Contains(args[0], `\`):
		return Input{Text: args[0] + "\n"}
	case program == "tee":
		a := parse(args, "")
		for _, name := range a.operands {
			if r.written[r.path(name.text)] = s.stdin; a.has("a", "append") {
				r.written[r.path(name.text)] = Input{}
			}
		}
		return s.stdin
	case slices.Contains([]string{"sed", "yq", "cp", "mv", "install"}, program) && len(args) > 0:
		if a := parse(args, ""); a.has("i", "in-place", "inplace") || program != "sed" && program != "yq" {
			r.written[r.path(args[len(args)-1])] = Input{}
		}
	}
	return Input{}
}
