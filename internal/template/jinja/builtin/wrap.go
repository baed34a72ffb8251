package builtin

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"muster/internal/base/value"
	"muster/internal/py"
)

// wrapper fills lines as Python's textwrap does.
type wrapper struct {
	width                    int
	breakWords, breakHyphens bool
}

func wordWrap(s string, args py.Args) (value.Value, error) {
	w, separator := wrapper{79, true, true}, "\n"
	if err := args.Bind("width?", &w.width, "break_long_words?", &w.breakWords, "wrapstring?", &separator, "break_on_hyphens?", &w.breakHyphens); err != nil {
		return nil, err
	}
	if w.width < 1 {
		return nil, errors.New("invalid width: it must be above 0")
	}
	var lines []string
	for _, paragraph := range py.SplitLines(s, false) {
		wrapped := w.wrap(w.chunks([]rune(paragraph)))
		if len(wrapped) == 0 {
			wrapped = []string{""}
		}
		lines = append(lines, wrapped...)
	}
	return py.Join(lines, separator)
}

func isGap(r rune) bool { return r == ' ' || r == '\t' }

// chunks cuts text wherever a line may end.
func (w wrapper) chunks(text []rune) (chunks [][]rune) {
	at := func(i int) rune {
		if i < 0 || i >= len(text) {
			return 0
		}
		return text[i]
	}
	letter := func(i int) bool { return unicode.IsLetter(at(i)) || at(i) == '_' }
	start := 0
	for i := 1; i <= len(text); i++ {
		afterHyphen := at(i-1) == '-' && letter(i-2) && (letter(i-3) || at(i-3) == '-' && letter(i-4)) &&
			letter(i) && (letter(i+1) || at(i+1) == '-' && letter(i+2))
		aroundDash := py.IsWordRune(at(i-1)) && at(i) == '-' && at(i+1) == '-' && py.IsWordRune(at(i+2)) ||
			py.IsWordRune(at(i-3)) && at(i-2) == '-' && at(i-1) == '-' && py.IsWordRune(at(i))
		if i == len(text) || isGap(text[i]) != isGap(text[i-1]) || w.breakHyphens && (afterHyphen || aroundDash) {
			chunks, start = append(chunks, text[start:i]), i
		}
	}
	return chunks
}

func (w wrapper) wrap(chunks [][]rune) (lines []string) {
	for len(chunks) > 0 {
		if len(lines) > 0 && isGap(chunks[0][0]) {
			chunks = chunks[1:]
		}
		var line []rune
		for len(chunks) > 0 && len(line)+len(chunks[0]) <= w.width {
			line, chunks = append(line, chunks[0]...), chunks[1:]
		}
		if len(chunks) > 0 && len(chunks[0]) > w.width {
			if w.breakWords {
				cut := w.cut(chunks[0], w.width-len(line))
				line, chunks[0] = append(line, chunks[0][:cut]...), chunks[0][cut:]
			} else if len(line) == 0 {
				line, chunks = chunks[0], chunks[1:]
			}
		}
		if text := strings.TrimRightFunc(string(line), isGap); text != "" {
			lines = append(lines, text)
		}
	}
	return lines
}

// cut returns how much of a long word goes into the room that is left.
func (w wrapper) cut(word []rune, room int) int {
	for i := room - 1; i > 0 && w.breakHyphens; i-- {
		if word[i] == '-' && slices.ContainsFunc(word[:i], func(r rune) bool { return r != '-' }) {
			return i + 1
		}
	}
	return room
}
