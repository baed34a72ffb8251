// Package kvargs reads the `key=value key2="two words"` form of task arguments and extra variables.
package kvargs

import (
	"fmt"
	"strconv"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// RawParams is the key under which the words that are not key=value are kept.
const RawParams = "_raw_params"

// Parse reads key=value words. Keys and values keep the origin and marks of text.
func Parse(text value.Str) (*value.Dict, error) {
	return parse(text, func(string) bool { return true })
}

// ParseCommand is Parse for a command line, in which only the command module's own options are keys.
func ParseCommand(text value.Str) (*value.Dict, error) {
	return parse(text, func(key string) bool {
		switch key {
		case "creates", "removes", "chdir", "executable", "warn", "stdin", "stdin_add_newline", "strip_empty_ends":
			return true
		}
		return false
	})
}

func parse(text value.Str, isKey func(string) bool) (*value.Dict, error) {
	words, err := Split(text.S)
	if err != nil {
		return nil, diag.Errorf(text.Pos(), "%w: %s", err, text.S).
			WithHelp("Close the quote or tag, or give the arguments as a mapping.")
	}
	args := value.NewDict()
	args.Pos = text.Pos()
	var rest []string
	for _, word := range words {
		decoded := unescape(word)
		at := separator(decoded)
		switch {
		case at >= 0 && isKey(decoded[:at]):
			args.SetKey(text.Part(strings.TrimSpace(decoded[:at])), text.Part(Unquote(strings.TrimSpace(decoded[at+1:]))))
		case at < 0 && strings.Contains(decoded, "="):
			rest = append(rest, strings.ReplaceAll(decoded, `\=`, "="))
		default:
			rest = append(rest, word)
		}
	}
	if len(rest) > 0 {
		args.Set(RawParams, text.Part(Join(rest)))
	}
	return args, nil
}

// separator finds the first "=" that follows a key and is not escaped.
func separator(word string) int {
	for i := 1; i < len(word); i++ {
		if word[i] == '=' && word[i-1] != '\\' {
			return i
		}
	}
	return -1
}

// Unquote removes one pair of matching quotes from around text.
func Unquote(text string) string {
	last := len(text) - 1
	if last > 0 && (text[0] == '"' || text[0] == '\'') && text[last] == text[0] && text[last-1] != '\\' {
		return text[1:last]
	}
	return text
}

// unescape decodes Python's string escapes, octal ones aside, and leaves any other backslash alone.
func unescape(word string) string {
	var out strings.Builder
	for {
		at := strings.IndexByte(word, '\\')
		if at < 0 || at == len(word)-1 {
			return out.String() + word
		}
		out.WriteString(word[:at])
		word = word[at:]
		r, _, rest, err := strconv.UnquoteChar(word, word[1])
		if err != nil || word[1] >= '0' && word[1] <= '7' {
			r, rest = '\\', word[1:]
		}
		fmt.Fprintf(&out, "%c", r)
		word = rest
	}
}
