package web

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

type token struct{ Class, Text string }

type codeLine struct {
	Number int
	Tokens []token
	// Marked lines belong to the task that the reader came for.
	Marked bool
	indent int
}

// syntax is enough of YAML, JSON and Jinja to colour one line at a time.
type syntax struct{ key, inline, constant *regexp.Regexp }

var yamlSyntax = sync.OnceValue(func() syntax {
	return syntax{
		key:      regexp.MustCompile(`^(\s*(?:- +)*)("[^"]*"|[\w./][\w./ -]*):(?:\s|$)`),
		inline:   regexp.MustCompile(`\{\{.*?\}\}|\{%.*?%\}|(?:^|\s)#.*|"(?:[^"\\]|\\.)*"|\B'[^']*'`),
		constant: regexp.MustCompile(`^\s*(?i:true|false|yes|no|null|-?[\d.]+),?\s*$`),
	}
})

// longestColoured spares the expressions the lines that nobody reads token by token.
const longestColoured = 2000

func highlight(text string) []codeLine {
	var lines []codeLine
	// blockIndent is the indentation of the key whose block scalar is open, or -1.
	blockIndent := -1
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		out := codeLine{Number: len(lines) + 1, indent: len(line) - len(strings.TrimLeft(line, " "))}
		switch {
		case strings.TrimSpace(line) == "":
			out.indent = -1
		case len(line) > longestColoured:
			out.Tokens = []token{{"", line}}
		case blockIndent >= 0 && out.indent > blockIndent:
			out.Tokens = []token{{"string", line}}
		default:
			out.Tokens, blockIndent = yamlSyntax().line(line)
		}
		lines = append(lines, out)
	}
	return lines
}

func (s syntax) line(line string) (tokens []token, blockIndent int) {
	blockIndent = -1
	if m := s.key.FindStringSubmatchIndex(line); m != nil {
		tokens = []token{{"", line[:m[3]]}, {"key", line[m[4]:m[5]]}, {"", line[m[5]:m[1]]}}
		line = line[m[1]:]
		if strings.HasPrefix(line, "|") || strings.HasPrefix(line, ">") {
			blockIndent = m[3]
		}
	}
	if s.constant.MatchString(line) {
		return append(tokens, token{"constant", line}), blockIndent
	}
	done := 0
	for _, m := range s.inline.FindAllStringIndex(line, -1) {
		text, class := line[m[0]:m[1]], "comment"
		switch {
		case text[0] == '{', strings.HasPrefix(text, `"{{`):
			class = "template"
		case text[0] == '"', text[0] == '\'':
			class = "string"
		}
		tokens, done = append(tokens, token{"", line[done:m[0]]}, token{class, text}), m[1]
	}
	return append(tokens, token{"", line[done:]}), blockIndent
}

// highlightAt also marks the task that starts at a line: that line, and those indented under it.
func highlightAt(text string, start int) []codeLine {
	lines := highlight(text)
	if start < 1 || start > len(lines) {
		return lines
	}
	end := start
	for i := start; i < len(lines) && (lines[i].indent < 0 || lines[i].indent > lines[start-1].indent); i++ {
		if lines[i].indent >= 0 {
			end = i + 1
		}
	}
	for i := start - 1; i < end; i++ {
		lines[i].Marked = true
	}
	return lines
}

// excerpt returns the marked lines with a few around them.
func excerpt(lines []codeLine) []codeLine {
	const around, longest = 2, 40
	start := slices.IndexFunc(lines, func(l codeLine) bool { return l.Marked })
	if start < 0 {
		return nil
	}
	end := start
	for end < len(lines) && lines[end].Marked && end-start < longest {
		end++
	}
	return lines[max(0, start-around):min(len(lines), end+around)]
}
