package packaging

import (
	"regexp"
	"strings"
	"sync"
)

// Marker says on which hosts a requirement applies, as in `python_version < "3.11"`. The empty one does on all.
type Marker string

// Truth is what a marker comes to. Its order makes `and` the least of two, and `or` the greatest.
type Truth int

// Unsure is for a marker that cannot be read, or that turns on a variable which is not known.
const (
	False Truth = iota
	Unsure
	True
)

var markerWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"[^"]*"|'[^']*'|[<>=!~]+|not\s+in\b|[\w.]+|\S`)
})

// In evaluates the marker with PEP 508's variables, among which is `extra`.
func (m Marker) In(variables map[string]string) Truth {
	if m == "" {
		return True
	}
	e := &evaluation{words: markerWord().FindAllString(string(m), -1), variables: variables}
	if truth := e.either(); !e.broken && len(e.words) == 0 {
		return truth
	}
	return Unsure
}

type evaluation struct {
	words     []string
	variables map[string]string
	broken    bool
}

func (e *evaluation) next() (word string) {
	if len(e.words) == 0 {
		e.broken = true
		return ""
	}
	word, e.words = e.words[0], e.words[1:]
	return word
}

func (e *evaluation) skips(word string) bool {
	return len(e.words) > 0 && e.words[0] == word && e.next() == word
}

func (e *evaluation) either() Truth {
	truth := e.both()
	for e.skips("or") {
		truth = max(truth, e.both())
	}
	return truth
}

func (e *evaluation) both() Truth {
	truth := e.comparison()
	for e.skips("and") {
		truth = min(truth, e.comparison())
	}
	return truth
}

func (e *evaluation) comparison() Truth {
	if e.skips("(") {
		truth := e.either()
		e.broken = e.broken || !e.skips(")")
		return truth
	}
	first, operator, second := e.next(), strings.Join(strings.Fields(e.next()), " "), e.next()
	left, leftKnown := e.operand(first)
	right, rightKnown := e.operand(second)
	if first == "extra" || second == "extra" {
		left, right = Normalize(left), Normalize(right)
	}
	holds, known := map[string]bool{
		"in": strings.Contains(right, left), "not in": !strings.Contains(right, left), "==": left == right, "!=": left != right,
	}[operator]
	if _, isVersion := ParseVersion(left); isVersion && Specifier(operator+right).Valid() {
		holds, known = Specifier(operator+right).Allows(left), true
	}
	switch {
	case !known || !leftKnown || !rightKnown:
		return Unsure
	case holds:
		return True
	}
	return False
}

func (e *evaluation) operand(word string) (string, bool) {
	if len(word) > 1 && (word[0] == '"' || word[0] == '\'') {
		return word[1 : len(word)-1], true
	}
	text, known := e.variables[strings.ReplaceAll(word, ".", "_")]
	return text, known
}
