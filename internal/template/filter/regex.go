package filter

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"muster/internal/base/value"
	"muster/internal/py/pyregex"
	"muster/internal/template/jinja"
)

// pattern is the arguments that the filters and tests for regular expressions share.
type pattern struct {
	source                value.Value
	ignoreCase, multiline bool
}

func (p *pattern) compile() (*pyregex.Regexp, error) {
	source, ok := value.AsString(p.source)
	if !ok && p.source != nil {
		return nil, errors.New("first argument must be string or compiled pattern")
	}
	var flags pyregex.Flags
	if p.ignoreCase {
		flags |= pyregex.IgnoreCase
	}
	if p.multiline {
		flags |= pyregex.Multiline
	}
	return pyregex.Compile(source, flags)
}

// bind binds the arguments, whose signature points into p, and compiles the pattern.
func (p *pattern) bind(args jinja.Args, signature ...any) (*pyregex.Regexp, error) {
	if err := args.Bind(signature...); err != nil {
		return nil, err
	}
	return p.compile()
}

func regexReplace(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var (
		p               pattern
		replacement     string
		count, required int
	)
	re, err := p.bind(args, "pattern?", &p.source, "replacement?", &replacement, "ignorecase?", &p.ignoreCase, "multiline?", &p.multiline,
		"count?", &count, "mandatory_count?", &required)
	if err != nil {
		return nil, err
	}
	out, replaced, err := re.Sub(replacement, value.Text(in), count)
	if err == nil && required != 0 && required != replaced {
		err = fmt.Errorf("'%s' should match %d times, but matches %d times in '%s'", re, required, replaced, value.Text(in))
	}
	return value.String(out), err
}

func regexFindAll(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var p pattern
	re, err := p.bind(args, "regex", &p.source, "multiline?", &p.multiline, "ignorecase?", &p.ignoreCase)
	if err != nil {
		return nil, err
	}
	matches, err := re.FindAll(value.Text(in))
	out := value.NewList()
	for _, m := range matches {
		if re.NumGroups() > 1 {
			out.Append(value.NewTuple(value.Strings(m.Groups()).Items()...))
		} else {
			group, _ := m.Group(re.NumGroups())
			out.Append(value.String(group))
		}
	}
	return out, err
}

func regexSearch(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var (
		p          pattern
		references []value.Value
		ignored    *value.Dict
	)
	re, err := p.bind(args, "regex", &p.source, "*", &references, "ignorecase?", &p.ignoreCase, "multiline?", &p.multiline, "**", &ignored)
	if err != nil {
		return nil, err
	}
	numbers := make([]int, len(references))
	for i, reference := range references {
		if numbers[i], err = groupNumber(re, value.Text(reference)); err != nil {
			return nil, err
		}
	}
	m, err := re.Search(value.Text(in))
	if m == nil {
		return value.None, err
	} else if len(numbers) == 0 {
		return value.String(m.Text()), nil
	}
	out := value.NewList()
	for _, number := range numbers {
		if group, ok := m.Group(number); ok {
			out.Append(value.String(group))
		} else if number >= 0 && number <= re.NumGroups() {
			out.Append(value.None)
		} else {
			return nil, errors.New("no such group")
		}
	}
	return out, nil
}

// groupNumber reads \1 or \g<name>, and ignores what follows.
func groupNumber(re *pyregex.Regexp, reference string) (int, error) {
	if rest, ok := strings.CutPrefix(reference, `\g<`); ok {
		name, _, _ := strings.Cut(rest, ">")
		return re.GroupIndex(name), nil
	}
	rest, escaped := strings.CutPrefix(reference, `\`)
	number, err := strconv.Atoi(strings.TrimSuffix(rest, strings.TrimLeft(rest, "0123456789")))
	if !escaped || err != nil {
		return 0, errors.New("Unknown argument")
	}
	return number, nil
}

func regexEscape(c *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	syntax := "python"
	err := args.Bind("re_type?", &syntax)
	switch syntax {
	case "python":
		return value.String(pyregex.Escape(value.Text(in))), err
	case "posix_basic":
		return withBackslashes(value.Text(in), `].[^$*\`), err
	case "posix_extended":
		if !c.Profile.EscapesExtendedRegex {
			return nil, cmp.Or(err, errors.New("Regex type (posix_extended) not yet implemented"))
		}
		return withBackslashes(value.Text(in), `].[^$*\+?|(){}`), err
	}
	return nil, fmt.Errorf("Invalid regex type (%s)", syntax)
}

func withBackslashes(text, special string) value.Str {
	var pairs []string
	for _, c := range special {
		pairs = append(pairs, string(c), `\`+string(c))
	}
	return value.String(strings.NewReplacer(pairs...).Replace(text))
}

// regexTest matches in the given way, or as the argument match_type says when that is "".
func regexTest(way string) jinja.Test {
	return func(_ *jinja.Call, in value.Value, args jinja.Args) (bool, error) {
		var p pattern
		chosen := cmp.Or(way, "search")
		signature := []any{"pattern?", &p.source, "ignorecase?", &p.ignoreCase, "multiline?", &p.multiline}
		if way == "" {
			signature = append(signature, "match_type?", &chosen)
		}
		re, err := p.bind(args, signature...)
		if err != nil {
			return false, err
		}
		var m *pyregex.Match
		switch chosen {
		case "search":
			m, err = re.Search(value.Text(in))
		case "match":
			m, err = re.Match(value.Text(in))
		case "fullmatch":
			m, err = re.FullMatch(value.Text(in))
		default:
			err = errors.New("Invalid match_type specified. Expected one of: search, match, fullmatch.")
		}
		return m != nil, err
	}
}
