package report

import (
	"strings"
	"unicode"
)

// wrap fills lines of the given width as Python's textwrap does, which scripts that read warnings have come to expect.
func wrap(text string, width int) string {
	var lines []string
	for pieces := breakable([]rune(strings.NewReplacer("\n", " ", "\r", " ", "\t", " ").Replace(text))); len(pieces) > 0; {
		var line []rune
		if lines != nil && pieces[0][0] == ' ' {
			pieces = pieces[1:]
		}
		for ; len(pieces) > 0 && len(line)+len(pieces[0]) <= width; pieces = pieces[1:] {
			line = append(line, pieces[0]...)
		}
		if len(pieces) > 0 && len(pieces[0]) > width {
			room := width - len(line)
			line, pieces[0] = append(line, pieces[0][:room]...), pieces[0][room:]
		}
		if filled := strings.TrimRight(string(line), " "); filled != "" {
			lines = append(lines, filled)
		}
	}
	return strings.Join(lines, "\n")
}

// breakable cuts text into runs of spaces and words, and words after a hyphen that has two letters on each side.
func breakable(text []rune) (pieces [][]rune) {
	letters := func(from int) bool {
		isLetter := func(r rune) bool { return unicode.IsLetter(r) || r == '_' }
		return from >= 0 && from+1 < len(text) && isLetter(text[from]) && isLetter(text[from+1])
	}
	start := 0
	for i := 1; i <= len(text); i++ {
		if i == len(text) || (text[i] == ' ') != (text[i-1] == ' ') || text[i-1] == '-' && letters(i-3) && letters(i) {
			pieces, start = append(pieces, text[start:i]), i
		}
	}
	return pieces
}
