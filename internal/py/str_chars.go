package py

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"muster/internal/base/value"
)

func caseChange(name string) func(string) string {
	switch name {
	case "lower":
		return lower
	case "upper":
		return upper
	case "casefold":
		return caseFold
	case "capitalize":
		return func(s string) string { return TitleAfter(s, func(rune) bool { return false }) }
	case "title":
		return title
	case "swapcase":
		return swapCase
	}
	return nil
}

// Beyond ASCII, a change of case may depend on a letter's place in its word, or make several letters of one.

func lower(s string) string {
	if isASCII(s) {
		return strings.ToLower(s)
	}
	return cases.Lower(language.Und).String(s)
}

func upper(s string) string {
	if isASCII(s) {
		return strings.ToUpper(s)
	}
	return cases.Upper(language.Und).String(s)
}

func caseFold(s string) string { return cases.Fold().String(s) }

func isASCII(s string) bool { return all(s, func(r rune) bool { return r < utf8.RuneSelf }) }

func swapCase(s string) string {
	var out strings.Builder
	for _, r := range s {
		if unicode.IsUpper(r) {
			out.WriteString(lower(string(r)))
		} else {
			out.WriteString(upper(string(r)))
		}
	}
	return out.String()
}

func isCased(r rune) bool { return unicode.IsUpper(r) || unicode.IsLower(r) || unicode.IsTitle(r) }

func title(s string) string { return TitleAfter(s, func(r rune) bool { return !isCased(r) }) }

// TitleAfter raises the first character and each one that follows a boundary, and lowers the others.
func TitleAfter(s string, boundary func(rune) bool) string {
	raise := true
	var out strings.Builder
	for _, r := range s {
		switch {
		case !raise:
			out.WriteRune(unicode.ToLower(r))
		case r < utf8.RuneSelf:
			out.WriteRune(unicode.ToUpper(r))
		default:
			out.WriteString(cases.Title(language.Und).String(string(r)))
		}
		raise = boundary(r)
	}
	return out.String()
}

func all(s string, holds func(rune) bool) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return !holds(r) })
}

func textPredicate(name string) func(string) bool {
	every := func(holds func(rune) bool) func(string) bool {
		return func(s string) bool { return s != "" && all(s, holds) }
	}
	cased := func(change func(string) string) func(string) bool {
		return func(s string) bool { return strings.ContainsFunc(s, isCased) && change(s) == s }
	}
	switch name {
	case "isdecimal":
		return every(unicode.IsDigit)
	case "isdigit":
		return every(func(r rune) bool {
			return unicode.IsDigit(r) || strings.ContainsRune("⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉⓪①②③④⑤⑥⑦⑧⑨", r)
		})
	case "isnumeric":
		return every(unicode.IsNumber)
	case "isalpha":
		return every(unicode.IsLetter)
	case "isalnum":
		return every(isAlphanumeric)
	case "isspace":
		return every(IsSpace)
	case "islower", "isupper", "istitle":
		return cased(caseChange(name[2:]))
	case "isascii":
		return isASCII
	case "isprintable":
		return func(s string) bool { return all(s, unicode.IsPrint) }
	case "isidentifier":
		return func(s string) bool {
			return s != "" && all(s, IsWordRune) && strings.IndexFunc(s, unicode.IsNumber) != 0
		}
	}
	return nil
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// IsWordRune is \w in a Python pattern.
func IsWordRune(r rune) bool { return r == '_' || isAlphanumeric(r) }

func strMakeTrans(_ value.Str, args Args) (value.Value, error) {
	var from value.Value
	var to, dropped string
	if err := args.Bind("x", &from, "y?", &to, "z?", &dropped); err != nil {
		return nil, err
	}
	table := value.NewDict()
	if given, ok := from.(*value.Dict); ok {
		for key, replacement := range given.All() {
			if s, ok := key.(value.Str); ok {
				r, _ := utf8.DecodeRuneInString(s.S)
				key = value.Int(r)
			}
			table.SetKey(key, replacement)
		}
		return table, nil
	}
	sources, targets := []rune(value.Text(from)), []rune(to)
	if len(sources) != len(targets) {
		return nil, errors.New("the first two maketrans arguments must have equal length")
	}
	for i, r := range sources {
		table.SetKey(value.Int(r), value.Int(targets[i]))
	}
	for _, r := range dropped {
		table.SetKey(value.Int(r), value.None)
	}
	return table, nil
}

func strTranslate(s value.Str, args Args) (value.Value, error) {
	var table *value.Dict
	if err := args.Bind("table", &table); err != nil {
		return nil, err
	}
	var parts []string
	for _, r := range s.S {
		switch replacement, _ := table.GetKey(value.Int(r)); replacement := replacement.(type) {
		case nil:
			parts = append(parts, string(r))
		case value.Int:
			parts = append(parts, string(rune(replacement)))
		case value.Str:
			parts = append(parts, replacement.S)
		}
	}
	return Join(parts, "")
}
