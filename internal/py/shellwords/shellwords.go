// Package shellwords splits and quotes words as a POSIX shell does, agreeing with Python's shlex.
package shellwords

import (
	"errors"
	"strings"
)

var (
	errOpenQuote  = errors.New("No closing quotation")
	errOpenEscape = errors.New("No escaped character")
)

// Split returns the words of s, with quotes and escapes removed.
func Split(s string) ([]string, error) { return split(s, false) }

// SplitComments is Split where an unquoted # starts a comment, even inside a word.
func SplitComments(s string) ([]string, error) { return split(s, true) }

func split(s string, comments bool) ([]string, error) {
	var (
		words  []string
		word   []byte
		inWord bool
		quote  byte
	)
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\' && quote != '\'':
			if i++; i == len(s) {
				return nil, errOpenEscape
			}
			if quote == '"' && s[i] != '"' && s[i] != '\\' {
				word = append(word, c)
			}
			word, inWord = append(word, s[i]), true
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
			word = append(word, c)
		case c == '\'' || c == '"':
			quote, inWord = c, true
		case c == ' ' || c == '\t' || c == '\r' || c == '\n' || c == '#' && comments:
			for c == '#' && i < len(s) && s[i] != '\n' {
				i++
			}
			if inWord {
				words = append(words, string(word))
			}
			word, inWord = word[:0], false
		default:
			word, inWord = append(word, c), true
		}
	}
	if quote != 0 {
		return nil, errOpenQuote
	}
	if inWord {
		words = append(words, string(word))
	}
	return words, nil
}

// Quote returns s as one word for a shell.
func Quote(s string) string {
	if s != "" && !strings.ContainsFunc(s, needsQuoting) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'"'"'`) + "'"
}

func needsQuoting(r rune) bool {
	return !(r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || strings.ContainsRune("_@%+=:,./-", r))
}

// Join returns a command line that a shell splits into words.
func Join(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}
