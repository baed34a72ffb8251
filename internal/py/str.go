package py

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"muster/internal/base/value"
)

// The methods of str return unmarked text; the evaluator spreads marks.
type textMethod = method[value.Str]

func strMethod(name string) textMethod {
	switch name {
	case "split", "rsplit":
		return splitter(name == "rsplit")
	case "splitlines":
		return strSplitLines
	case "partition", "rpartition":
		return partitioner(name == "rpartition")
	case "join":
		return strJoin
	case "strip", "lstrip", "rstrip":
		return stripper(name != "rstrip", name != "lstrip")
	case "removeprefix":
		return affixRemover(strings.TrimPrefix)
	case "removesuffix":
		return affixRemover(strings.TrimSuffix)
	case "startswith":
		return affixTest(strings.HasPrefix)
	case "endswith":
		return affixTest(strings.HasSuffix)
	case "find", "index":
		return finder(strings.Index, name == "index")
	case "rfind", "rindex":
		return finder(strings.LastIndex, name == "rindex")
	case "count":
		return strCount
	case "replace":
		return strReplace
	case "format":
		return strFormat
	case "format_map":
		return strFormatMap
	case "ljust", "rjust", "center":
		return justifier(name)
	case "zfill":
		return strZeroFill
	case "expandtabs":
		return strExpandTabs
	case "translate":
		return strTranslate
	case "maketrans":
		return strMakeTrans
	case "encode":
		return strEncode
	case "decode":
		// Python 2's text had it.
		return bytesDecode
	}
	if change := caseChange(name); change != nil {
		return nullary(func(s value.Str) value.Str { return value.String(change(s.S)) })
	}
	if holds := textPredicate(name); holds != nil {
		return nullary(func(s value.Str) value.Bool { return value.Bool(holds(s.S)) })
	}
	return nil
}

// CallMethod calls a method of str by name.
func CallMethod(s, name string, args Args) (value.Value, error) {
	return strMethod(name)(value.String(s), args)
}

// needText refuses the leading arguments that are neither text nor None, where Bind would convert them.
func needText(args Args, count int) error {
	for _, arg := range args.Pos[:min(count, len(args.Pos))] {
		if _, ok := arg.(value.Str); !ok && !value.IsNone(arg) {
			return fmt.Errorf("must be str, not %s", arg.TypeName())
		}
	}
	return nil
}

func bindText(args Args, count int, signature ...any) error {
	if err := needText(args, count); err != nil {
		return err
	}
	return args.Bind(signature...)
}

func strJoin(s value.Str, args Args) (value.Value, error) {
	var items *value.List
	if err := args.Bind("iterable", &items); err != nil {
		return nil, err
	}
	parts := make([]string, items.Len())
	for i, item := range items.Items() {
		var ok bool
		if parts[i], ok = value.AsString(item); !ok {
			return nil, fmt.Errorf("sequence item %d: expected str instance, %s found", i, item.TypeName())
		}
	}
	return Join(parts, s.S)
}

// Join is strings.Join, within MaxText.
func Join(parts []string, separator string) (value.Value, error) {
	size := len(parts) * len(separator)
	for _, part := range parts {
		size += len(part)
	}
	if size > MaxText {
		return nil, ErrTooMuchText
	}
	return value.String(strings.Join(parts, separator)), nil
}

func stripper(left, right bool) textMethod {
	return func(s value.Str, args Args) (value.Value, error) {
		chars := value.None
		if err := bindText(args, 1, "chars?", &chars); err != nil {
			return nil, err
		}
		strip, text := IsSpace, s.S
		if set, ok := value.AsString(chars); ok {
			strip = func(r rune) bool { return strings.ContainsRune(set, r) }
		}
		if left {
			text = strings.TrimLeftFunc(text, strip)
		}
		if right {
			text = strings.TrimRightFunc(text, strip)
		}
		return value.String(text), nil
	}
}

// IsSpace is str.isspace() for one character.
func IsSpace(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }

func affixRemover(remove func(s, affix string) string) textMethod {
	return func(s value.Str, args Args) (value.Value, error) {
		var affix string
		err := bindText(args, 1, "affix", &affix)
		return value.String(remove(s.S, affix)), err
	}
}

// searched reads the arguments (what, start, end), and returns the part of s to search and where it starts.
// The start is negative when it lies past the end.
func searched(s string, args Args, what any) (part string, start int, err error) {
	end := math.MaxInt
	if err := args.Bind("sub", what, "start?", &start, "end?", &end); err != nil || len(args.Pos) == 1 {
		return s, 0, err
	}
	length := utf8.RuneCountInString(s)
	if start, end = clamp(start, length, 0, length+1), clamp(end, length, 0, length); start > end {
		return "", -1, nil
	}
	return substring(s, start, end), start, nil
}

func affixTest(has func(s, affix string) bool) textMethod {
	return func(s value.Str, args Args) (value.Value, error) {
		var wanted value.Value
		part, start, err := searched(s.S, args, &wanted)
		if err != nil {
			return nil, err
		}
		affixes := []value.Value{wanted}
		if tuple, ok := wanted.(*value.List); ok && tuple.Tuple {
			affixes = tuple.Items()
		}
		for _, item := range affixes {
			affix, ok := value.AsString(item)
			if !ok {
				return nil, fmt.Errorf("first arg must be str or a tuple of str, not %s", item.TypeName())
			}
			if start >= 0 && has(part, affix) {
				return value.Bool(true), nil
			}
		}
		return value.Bool(false), nil
	}
}

func finder(index func(s, sub string) int, mustFind bool) textMethod {
	return func(s value.Str, args Args) (value.Value, error) {
		var sub string
		part, start, err := searched(s.S, args, &sub)
		if err := errors.Join(err, needText(args, 1)); err != nil {
			return nil, err
		}
		if i := index(part, sub); i >= 0 && start >= 0 {
			return value.Int(start + utf8.RuneCountInString(part[:i])), nil
		}
		if mustFind {
			return nil, errors.New("substring not found")
		}
		return value.Int(-1), nil
	}
}

func strCount(s value.Str, args Args) (value.Value, error) {
	var sub string
	part, start, err := searched(s.S, args, &sub)
	if start < 0 {
		return value.Int(0), nil
	}
	return value.Int(strings.Count(part, sub)), errors.Join(err, needText(args, 1))
}

func strReplace(s value.Str, args Args) (value.Value, error) {
	if err := needText(args, 2); err != nil {
		return nil, err
	}
	return Replace(s.S, args)
}

// Replace is str.replace(), except that it converts its arguments to text.
func Replace(s string, args Args) (value.Value, error) {
	var old, replacement string
	count := -1
	if err := args.Bind("old", &old, "new", &replacement, "count?", &count); err != nil {
		return nil, err
	}
	if len(replacement) > len(old) && len(s)+strings.Count(s, old)*(len(replacement)-len(old)) > MaxText {
		return nil, ErrTooMuchText
	}
	return value.String(strings.Replace(s, old, replacement, count)), nil
}

// pad widens s with fill, of which the share left(missing) goes before it.
func pad(s, fill string, width int, left func(missing int) int) (string, error) {
	missing := max(0, max(0, width)-utf8.RuneCountInString(s))
	padding, err := Repeat(fill, missing)
	if err != nil {
		return "", err
	}
	cut := left(missing) * len(fill)
	return padding[:cut] + s + padding[cut:], nil
}

func padBefore(missing int) int { return missing }
func padAfter(int) int          { return 0 }

func justifier(name string) textMethod {
	return func(s value.Str, args Args) (value.Value, error) {
		width, fill := 0, " "
		if err := args.Bind("width", &width, "fillchar?", &fill); err != nil {
			return nil, err
		}
		if utf8.RuneCountInString(fill) != 1 {
			return nil, errors.New("The fill character must be exactly one character long")
		}
		left := padAfter
		switch name {
		case "rjust":
			left = padBefore
		case "center":
			left = func(missing int) int { return missing/2 + missing&width&1 }
		}
		text, err := pad(s.S, fill, width, left)
		return value.String(text), err
	}
}

func strZeroFill(s value.Str, args Args) (value.Value, error) {
	var width int
	if err := args.Bind("width", &width); err != nil {
		return nil, err
	}
	sign := 0
	if strings.HasPrefix(s.S, "-") || strings.HasPrefix(s.S, "+") {
		sign = 1
	}
	text, err := pad(s.S[sign:], "0", max(0, width)-sign, padBefore)
	return value.String(s.S[:sign] + text), err
}

func strExpandTabs(s value.Str, args Args) (value.Value, error) {
	size := 8
	if err := args.Bind("tabsize?", &size); err != nil {
		return nil, err
	}
	if size > MaxText/(1+strings.Count(s.S, "\t")) {
		return nil, ErrTooMuchText
	}
	var out strings.Builder
	column := 0
	for _, r := range s.S {
		if r != '\t' {
			out.WriteRune(r)
			column++
		} else if size > 0 {
			out.WriteString(strings.Repeat(" ", size-column%size))
		}
		if r == '\t' || r == '\n' || r == '\r' {
			column = 0
		}
	}
	return value.String(out.String()), nil
}
