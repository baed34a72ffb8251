package kvargs

import (
	"errors"
	"strings"
)

// ErrUnbalanced reports a quote or a template tag that is never closed.
var ErrUnbalanced = errors.New("failed at splitting arguments, either an unbalanced jinja2 block or quotes")

// Split cuts text at the spaces and line ends that are outside quotes and template tags. Each word keeps
// the extra spaces and the line end that follow it, so that Join gives a script back as it was written.
func Split(text string) ([]string, error) {
	var s splitter
	for line := range strings.Lines(text) {
		content, ended := strings.CutSuffix(line, "\n")
		if continued := s.addLine(content); ended && !continued {
			s.extend("\n")
		}
	}
	if s.open() {
		return nil, ErrUnbalanced
	}
	words := make([]string, len(s.words))
	for i, word := range s.words {
		words[i] = string(word)
	}
	return words, nil
}

// Join is the reverse of Split.
func Join(words []string) string {
	var out []byte
	for _, word := range words {
		if len(out) > 0 && out[len(out)-1] != '\n' {
			out = append(out, ' ')
		}
		out = append(out, word...)
	}
	return string(out)
}

type splitter struct {
	words [][]byte
	quote byte
	depth [3]int // of {{ }}, {% %} and {# #}
}

func (s *splitter) open() bool { return s.quote != 0 || s.depth != [3]int{} }

func (s *splitter) extend(text string) {
	if len(s.words) == 0 {
		s.words = append(s.words, nil)
	}
	s.words[len(s.words)-1] = append(s.words[len(s.words)-1], text...)
}

// addLine reports whether a lone backslash joins the line to the next.
func (s *splitter) addLine(line string) (continued bool) {
	space := ""
	for piece := range strings.SplitSeq(line, " ") {
		switch {
		case piece == `\` && s.quote == 0:
			continued = true
		case piece == "" && space == "":
		case piece == "" || s.open():
			s.extend(space + piece)
		default:
			s.words = append(s.words, []byte(piece))
		}
		s.track(piece)
		space = " "
	}
	return continued
}

func (s *splitter) track(piece string) {
	for i := range len(piece) {
		switch c := piece[i]; {
		case c != '"' && c != '\'', i > 0 && piece[i-1] == '\\':
		case s.quote == 0:
			s.quote = c
		case s.quote == c:
			s.quote = 0
		}
	}
	for i, tag := range [3][2]string{{"{{", "}}"}, {"{%", "%}"}, {"{#", "#}"}} {
		s.depth[i] = max(0, s.depth[i]+strings.Count(piece, tag[0])-strings.Count(piece, tag[1]))
	}
}
