package filter

import (
	"fmt"
	"strings"
	"unicode"

	"muster/internal/base/value"
	"muster/internal/template/jinja"
)

type commentStyle struct{ beginning, decoration, end string }

func commentStyleNamed(name string) (commentStyle, error) {
	switch name {
	case "plain":
		return commentStyle{decoration: "# "}, nil
	case "erlang":
		return commentStyle{decoration: "% "}, nil
	case "c":
		return commentStyle{decoration: "// "}, nil
	case "cblock":
		return commentStyle{"/*", " * ", " */"}, nil
	case "xml":
		return commentStyle{"<!--", " - ", "-->"}, nil
	}
	return commentStyle{}, fmt.Errorf("Invalid style '%s'. Available styles: plain, erlang, c, cblock, xml", name)
}

func comment(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var (
		name    = "plain"
		options *value.Dict
	)
	body, err := text(in, args, "style?", &name, "**", &options)
	if err != nil {
		return nil, err
	}
	style, err := commentStyleNamed(name)
	if err != nil {
		return nil, err
	}
	if options.Has("decoration") {
		style.decoration = options.Text("decoration")
	}
	bare := strings.TrimRightFunc(style.decoration, unicode.IsSpace)
	newline, prefix, postfix, prefixes, postfixes := "\n", bare, bare, 1, 1
	err = jinja.Args{Named: options}.Bind("newline?", &newline, "beginning?", &style.beginning, "end?", &style.end,
		"prefix?", &prefix, "prefix_count?", &prefixes, "postfix?", &postfix, "postfix_count?", &postfixes, "**", &options)
	if err != nil {
		return nil, err
	} else if max(prefixes, postfixes) > MaxGenerated {
		return nil, ErrTooMany
	}
	var lines []string
	if style.beginning != "" {
		lines = append(lines, style.beginning)
	}
	for i := 0; prefix != "" && i < prefixes; i++ {
		if prefix == newline {
			lines = append(lines, "")
		} else {
			lines = append(lines, prefix)
		}
	}
	body = style.decoration + strings.ReplaceAll(body, newline, newline+style.decoration)
	lines = append(lines, strings.ReplaceAll(body, style.decoration+newline, bare+newline))
	for range postfixes {
		lines = append(lines, postfix)
	}
	if style.end != "" {
		lines = append(lines, style.end)
	}
	return value.String(strings.Join(lines, newline)), nil
}
