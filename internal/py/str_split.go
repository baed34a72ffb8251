package py

import (
	"errors"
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
func SplitLines(s string, keepEnds bool) (lines []string) {
	for s != "" {
		end := strings.IndexAny(s, "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029")
		if end < 0 {
			return append(lines, s)
		}
		_, size := utf8.DecodeRuneInString(s[end:])
		if strings.HasPrefix(s[end:], "\r\n") {
			size = 2
		}
		next := end + size
		if keepEnds {
			end = next
		}
		lines, s = append(lines, s[:end]), s[next:]
	}
	return lines
}

func strSplitLines(s value.Str, args Args) (value.Value, error) {
	var keepEnds bool
	err := args.Bind("keepends?", &keepEnds)
	return value.Strings(SplitLines(s.S, keepEnds)), err
}
