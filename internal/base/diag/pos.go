// Package diag describes problems in users' files: where they are, why, and what to do next.
package diag

import (
	"fmt"
	"strconv"
	"strings"
)

// Source is a file as it was read.
type Source struct {
	Path string
	Text string
	// LinesBefore is how many of the file's lines are left out ahead of Text.
	LinesBefore int32
	// Secret is set for decrypted vault files, whose lines are never quoted or stored.
	Secret bool
}

// Pos is a place in a Source. Lines and columns count from 1; the zero Pos is nowhere.
type Pos struct {
	Src       *Source
	Line, Col int32
}

// IsValid reports whether the position names a file.
func (p Pos) IsValid() bool { return p.Src != nil }

// Path returns the file's path, or "" for the zero Pos.
func (p Pos) Path() string {
	if p.Src == nil {
		return ""
	}
	return p.Src.Path
}

// Or returns p, or fallback when p is nowhere.
func (p Pos) Or(fallback Pos) Pos {
	if p.IsValid() {
		return p
	}
	return fallback
}

// FileLine returns "path:line".
func (p Pos) FileLine() string {
	if p.Line == 0 {
		return p.Path()
	}
	return p.Path() + ":" + strconv.Itoa(int(p.Line))
}

// String returns "path:line:column", leaving out what is not known.
func (p Pos) String() string {
	if p.Line == 0 || p.Col == 0 {
		return p.FileLine()
	}
	return p.FileLine() + ":" + strconv.Itoa(int(p.Col))
}

const (
	excerptLines = 3
	excerptWidth = 160
)

// Excerpt quotes the source up to the position, with a caret under the column.
func (p Pos) Excerpt() string {
	lines, column := p.Lines(excerptLines)
	var out strings.Builder
	width := len(fmt.Sprint(p.Line))
	for i, line := range lines {
		fmt.Fprintf(&out, "%*d %s\n", width, int(p.Line)-len(lines)+1+i, line)
	}
	if p.Col > 0 && lines != nil {
		fmt.Fprintf(&out, "%*s^ column %d\n", width+column, "", p.Col)
	}
	return out.String()
}

// Lines returns at most count lines of the source, ending with the position's, and its column within them.
// Long lines are shown from a little before the column. A secret source has none.
func (p Pos) Lines(count int32) (lines []string, column int) {
	if p.Src == nil || p.Src.Secret {
		return nil, 0
	}
	skip, number := max(0, int(p.Col)-excerptWidth*3/4), p.Src.LinesBefore
	for line := range strings.SplitSeq(p.Src.Text, "\n") {
		if number++; number > p.Line-count && number <= p.Line {
			lines = append(lines, window(line, skip))
		}
		if number >= p.Line {
			break
		}
	}
	if p.Src.Text == "" || number < p.Line {
		return nil, 0
	}
	return lines, int(p.Col) - skip
}

func window(line string, skip int) string {
	runes := []rune(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", " "))
	runes = runes[min(skip, len(runes)):]
	if len(runes) > excerptWidth {
		return string(runes[:excerptWidth]) + "..."
	}
	return string(runes)
}
