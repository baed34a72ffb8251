package edit

import (
	"context"
	"slices"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/py/pyregex"
)

type blockArgs struct {
	target
	State       string             `arg:"state" default:"present" oneof:"absent,present"`
	Block       string             `arg:"block" default:"" alias:"content"`
	Marker      string             `arg:"marker" default:"# {mark} ANSIBLE MANAGED BLOCK"`
	Begin       string             `arg:"marker_begin" default:"BEGIN"`
	End         string             `arg:"marker_end" default:"END"`
	After       module.Opt[string] `arg:"insertafter"`
	Before      module.Opt[string] `arg:"insertbefore"`
	BlankBefore bool               `arg:"prepend_newline" default:"false"`
	BlankAfter  bool               `arg:"append_newline" default:"false"`
	Create      bool               `arg:"create" default:"false"`
}

func (blockArgs) Rules() module.Rules {
	return module.Rules{Exclusive: [][]string{{"insertbefore", "insertafter"}}}
}

type editResult struct {
	RC     *int   `key:"rc,omitempty"`
	Msg    string `key:"msg"`
	Diff   any    `key:"diff,omitempty"`
	Backup string `key:"backup_file,omitempty"`
	Path   string `key:"path,omitempty"`
}

// Blockinfile is ansible.builtin.blockinfile.
func Blockinfile() *module.Module {
	return define("ansible.builtin.blockinfile", planBlock).LooksAhead().OnlyWritesFiles("validate")
}

func planBlock(ctx context.Context, o *fileops.Ops, a blockArgs) (module.Plan, error) {
	d, err := a.read(o)
	switch {
	case err != nil:
		return module.Plan{}, err
	case !d.exists && !a.Create:
		return module.Plan{}, d.missing("Path")
	case !d.exists && a.State == "absent":
		return module.Plan{Result: module.Result{Msg: "File " + string(a.Path) + " not present"}}, nil
	}
	text, err := a.apply(d.text)
	if err != nil {
		return module.Plan{}, err
	}
	var msg string
	switch {
	case !d.exists:
		msg = "File created"
	case text == d.text:
	case a.State == "absent" || a.Block == "":
		msg = "Block removed"
	default:
		msg = "Block inserted"
	}
	return d.plan(ctx, text, msg != "", func(s *saved) any {
		return editResult{Msg: s.explain(msg), Diff: d.diffs(text, s), Backup: s.Backup}
	})
}

// apply returns text with the block in its place, or without it.
func (a blockArgs) apply(text string) (string, error) {
	lines := splitLines(text)
	begin := strings.ReplaceAll(a.Marker, "{mark}", a.Begin) + "\n"
	end := strings.ReplaceAll(a.Marker, "{mark}", a.End) + "\n"
	first, last := lastIndex(lines, begin), lastIndex(lines, end)
	at := min(first, last)
	if at >= 0 {
		lines = slices.Delete(lines, at, max(first, last)+1)
	} else {
		var m matcher
		if at = min(a.place(&m, text, lines), len(lines)); m.err != nil {
			return "", m.err
		}
	}
	head, tail := withNewline(strings.Join(lines[:at], "")), strings.Join(lines[at:], "")
	if a.State == "absent" {
		return head + tail, nil
	}
	if a.BlankBefore && at > 0 && lines[at-1] != "\n" {
		head += "\n"
	}
	if a.BlankAfter && tail != "" && tail[0] != '\n' {
		tail = "\n" + tail
	}
	if a.Block == "" {
		return head + tail, nil
	}
	return head + begin + withNewline(a.Block) + end + tail, nil
}

// place returns the number of lines that come before a new block.
func (a blockArgs) place(m *matcher, text string, lines []string) int {
	option, pattern, offset := "insertafter", a.After.Or("EOF"), 1
	if a.Before.Set {
		option, pattern, offset = "insertbefore", a.Before.Value, 0
	}
	if a.Before.Value == "BOF" {
		return 0
	}
	if !a.Before.Set && pattern == "EOF" {
		return len(lines)
	}
	re := m.compile(option, pattern, 0)
	if spansLines(pattern) {
		return placeInText(m.search(re, text), text, a.Before.Set, len(lines))
	}
	for i, line := range slices.Backward(lines) {
		if m.search(re, line) != nil {
			return i + offset
		}
	}
	return len(lines)
}

func placeInText(match *pyregex.Match, text string, before bool, fallback int) int {
	switch {
	case match == nil:
		return fallback
	case before:
		return strings.Count(text[:match.Start()], "\n")
	}
	return strings.Count(text[:match.End()], "\n") + 1
}

// spansLines reports whether a pattern starts with the flag (?m), which has it searched for in the whole text.
func spansLines(pattern string) bool {
	for strings.HasPrefix(pattern, "(?") {
		flags, rest, _ := strings.Cut(pattern[2:], ")")
		if strings.Trim(flags, "aiLmsux") != "" {
			return false
		}
		if strings.Contains(flags, "m") {
			return true
		}
		pattern = rest
	}
	return false
}

func lastIndex(lines []string, wanted string) int {
	for i, line := range slices.Backward(lines) {
		if line == wanted {
			return i
		}
	}
	return -1
}

// withNewline ends the last line of text, if it has one.
func withNewline(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}
