package py

import (
	"errors"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"muster/internal/base/value"
)

var errEmptySeparator = errors.New("empty separator")

func splitter(fromRight bool) textMethod {
	return func(s value.Str, args Args) (value.Value, error) {
		separator, limit := value.None, -1
		if err := bindText(args, 1, "sep?", &separator, "maxsplit?", &limit); err != nil {
			return nil, err
		}
		sep, given := value.AsString(separator)
		if given && sep == "" {
			return nil, errEmptySeparator
		}
		var parts []string
		for rest, more := s.S, true; more; limit-- {
			if !given {
				if rest = trimSide(rest, fromRight); rest == "" {
					break
				}
			}
			part := rest
			if more = limit != 0; more {
				part, rest, more = cut(rest, sep, fromRight)
			}
			parts = append(parts, part)
		}
		if fromRight {
			slices.Reverse(parts)
		}
		return value.Strings(parts), nil
	}
}

func trimSide(s string, right bool) string {
	if right {
		return strings.TrimRightFunc(s, IsSpace)
	}
	return strings.TrimLeftFunc(s, IsSpace)
}

// cut takes the first or the last part off s. An empty separator stands for any white space.
func cut(s, separator string, fromRight bool) (part, rest string, found bool) {
	index, indexFunc := strings.Index, strings.IndexFunc
	if fromRight {
		index, indexFunc = strings.LastIndex, strings.LastIndexFunc
	}
	at, size := index(s, separator), len(separator)
	if separator == "" {
		at = indexFunc(s, IsSpace)
		_, size = utf8.DecodeRuneInString(s[max(at, 0):])
	}
	switch {
	case at < 0:
		return s, "", false
	case fromRight:
		return s[at+size:], s[:at], true
	}
	return s[:at], s[at+size:], true
}

func partitioner(fromRight bool) textMethod {
	return func(s value.Str, args Args) (value.Value, error) {
		var separator string
		if err := bindText(args, 1, "sep", &separator); err != nil {
			return nil, err
		}
		if separator == "" {
			return nil, errEmptySeparator
		}
		before, after, found := cut(s.S, separator, fromRight)
		if !found {
			separator = ""
		}
		if fromRight {
			before, after = after, before
		}
		return value.NewTuple(value.String(before), value.String(separator), value.String(after)), nil
	}
}

// SplitLines is str.splitlines().
func SplitLines(s string, keepEnds bool) []string { return slices.Collect(Lines(s, keepEnds)) }

// Lines yields what SplitLines returns.
func Lines(text string, keepEnds bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for s := text; s != ""; {
			end, next := lineEnd(s)
			if keepEnds {
				end = next
			}
			if !yield(s[:end]) {
				return
			}
			s = s[next:]
		}
	}
}

// lineEnd returns where the first line of s ends, and where the next starts.
func lineEnd(s string) (end, next int) {
	for i, r := range s {
		switch r {
		case '\n', '\r', '\v', '\f', '\x1c', '\x1d', '\x1e', '\u0085', '\u2028', '\u2029':
			if strings.HasPrefix(s[i:], "\r\n") {
				return i, i + 2
			}
			return i, i + utf8.RuneLen(r)
		}
	}
	return len(s), len(s)
}

func strSplitLines(s value.Str, args Args) (value.Value, error) {
	var keepEnds bool
	err := args.Bind("keepends?", &keepEnds)
	return value.Strings(SplitLines(s.S, keepEnds)), err
}
