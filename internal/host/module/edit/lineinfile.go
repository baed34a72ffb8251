package edit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/py/pyregex"
)

type lineArgs struct {
	target
	State      string             `arg:"state" default:"present" oneof:"absent,present"`
	Line       module.Opt[string] `arg:"line" alias:"value"`
	Regexp     module.Opt[string] `arg:"regexp" alias:"regex"`
	Search     module.Opt[string] `arg:"search_string"`
	After      module.Opt[string] `arg:"insertafter"`
	Before     module.Opt[string] `arg:"insertbefore"`
	Backrefs   bool               `arg:"backrefs" default:"false"`
	FirstMatch bool               `arg:"firstmatch" default:"false"`
	Create     bool               `arg:"create" default:"false"`
}

func (lineArgs) Rules() module.Rules {
	return module.Rules{Exclusive: [][]string{{"insertbefore", "insertafter"}, {"regexp", "search_string"}, {"backrefs", "search_string"}}}
}

type lineResult struct {
	Found  *int   `key:"found,omitempty"`
	Msg    string `key:"msg"`
	Backup string `key:"backup"`
	Diff   any    `key:"diff"`
}

// Lineinfile is ansible.builtin.lineinfile.
func Lineinfile() *module.Module {
	return define("ansible.builtin.lineinfile", planLine).LooksAhead().OnlyWritesFiles("validate")
}

func planLine(ctx context.Context, o *fileops.Ops, a lineArgs) (module.Plan, error) {
	d, err := a.read(o)
	if err == nil {
		err = a.check(o)
	}
	switch {
	case err != nil:
		return module.Plan{}, err
	case !d.exists && a.State == "absent":
		return module.Plan{Result: module.Result{Msg: "file not present"}}, nil
	case !d.exists && !a.Create:
		return module.Plan{}, d.missing("Destination")
	}
	d.readAsText()
	e := lineEditor{lineArgs: a, lines: splitLines(d.text)}
	if a.Regexp.Set {
		e.re = e.compile("regexp", a.Regexp.Value, 0)
	}
	var result lineResult
	if a.State == "present" {
		result.Msg = e.ensure()
	} else if result.Found = new(e.remove()); *result.Found > 0 {
		result.Msg = fmt.Sprintf("%d line(s) removed", *result.Found)
	}
	if e.err != nil {
		return module.Plan{}, e.err
	}
	text := strings.Join(e.lines, "")
	return d.plan(ctx, text, result.Msg != "", func(s *saved) any {
		return lineResult{Found: result.Found, Msg: s.explain(result.Msg), Backup: s.Backup, Diff: d.diffs(text, s)}
	})
}

func (a lineArgs) check(o *fileops.Ops) error {
	const warning = "The %s is an empty string, which will match every line in the file. " +
		"This may have unintended consequences, such as replacing the last line in the file rather than appending."
	if a.Regexp == module.Some("") {
		o.Warn(warning+" If this is desired, use '^' to match every line in the file and avoid this warning.", "regular expression")
	} else if a.Search == module.Some("") {
		o.Warn(warning, "search string")
	}
	switch present := a.State == "present"; {
	case present && a.Backrefs && !a.Regexp.Set:
		return errors.New("regexp is required with backrefs=true")
	case present && !a.Line.Set:
		return errors.New("line is required with state=present")
	case !a.Line.Set && !a.Regexp.Set && !a.Search.Set:
		return errors.New("one of line, search_string, or regexp is required with state=absent")
	}
	return nil
}

type lineEditor struct {
	lineArgs
	matcher
	lines []string
	re    *pyregex.Regexp
}

// selects reports whether regexp or search_string picks a line.
func (e *lineEditor) selects(line string) bool {
	return e.Search.Set && strings.Contains(line, e.Search.Value) || e.search(e.re, line) != nil
}

func (e *lineEditor) remove() (count int) {
	doomed := e.selects
	if !e.Regexp.Set && !e.Search.Set {
		doomed = func(line string) bool { return chomp(line) == e.Line.Value }
	}
	count = len(e.lines)
	e.lines = slices.DeleteFunc(e.lines, doomed)
	return count - len(e.lines)
}

// ensure makes the line present, and says what that took.
func (e *lineEditor) ensure() string {
	line := e.Line.Value
	if i := e.selected(); i >= 0 {
		if match := e.search(e.re, e.lines[i]); match != nil && e.Backrefs {
			line, e.err = match.Expand(line)
		}
		return e.replace(i, line)
	}
	same, anchor := e.survey()
	switch {
	case same >= 0:
		return e.replace(same, line)
	case e.Backrefs:
		return ""
	}
	at := len(e.lines)
	if e.After.Value == "BOF" || e.Before.Value == "BOF" {
		at = 0
	} else if anchor >= 0 && e.Before.Set {
		at = anchor
	} else if anchor >= 0 {
		if at = anchor + 1; at < len(e.lines) && chomp(e.lines[at]) == line {
			return ""
		}
	}
	if at > 0 && chomp(e.lines[at-1]) == e.lines[at-1] {
		e.lines[at-1] += "\n"
	}
	e.lines = slices.Insert(e.lines, at, line+"\n")
	return "line added"
}

// selected returns the last line that is picked, or the first, or -1.
func (e *lineEditor) selected() int {
	if e.FirstMatch {
		return slices.IndexFunc(e.lines, e.selects)
	}
	for i, line := range slices.Backward(e.lines) {
		if e.selects(line) {
			return i
		}
	}
	return -1
}

// survey finds the line itself and the line to insert beside; each may be -1.
// With firstmatch it looks no further than the first anchor.
func (e *lineEditor) survey() (same, anchor int) {
	var re *pyregex.Regexp
	if after := e.After.Value; after != "" && after != "BOF" && after != "EOF" {
		re = e.compile("insertafter", after, 0)
	} else if before := e.Before.Value; before != "" && before != "BOF" {
		re = e.compile("insertbefore", before, 0)
	}
	same, anchor = -1, -1
	for i, line := range e.lines {
		if chomp(line) == e.Line.Value {
			same = i
		} else if e.search(re, line) != nil {
			if anchor = i; e.FirstMatch {
				break
			}
		}
	}
	return same, anchor
}

func (e *lineEditor) replace(i int, line string) string {
	if !strings.HasSuffix(line, "\n") {
		line += "\n"
	}
	if e.lines[i] == line {
		return ""
	}
	e.lines[i] = line
	return "line replaced"
}
