package report

import (
	"cmp"
	"strings"
	"unicode"

	"muster/internal/base/value"
	"muster/internal/py/yaml/emit"
)

// yamlResult writes data as an indented block that starts on a new line. A readable one may differ from the data in white space.
func yamlResult(data *value.Dict, indent, width int, readable bool) (string, error) {
	if readable {
		data = value.MapStrings(data, func(s value.Str) value.Str { return s.Part(blockable(s.S)) }).(*value.Dict)
		for _, output := range [...]string{"stdout", "stderr"} {
			if data.Has(output) && data.Has(output+"_lines") {
				data.Set(output+"_lines", value.String("<omitted>"))
			}
		}
	}
	text, err := emit.Dump(data, emit.Options{Indent: indent, Width: width, LiteralLines: true})
	var out strings.Builder
	out.WriteString("\n")
	for line := range strings.Lines(text) {
		if line != "\n" {
			out.WriteString(strings.Repeat(" ", cmp.Or(indent, defaultIndent)))
		}
		out.WriteString(line)
	}
	return out.String(), err
}

// blockable takes out of a text of several lines what YAML could only write between double quotes.
func blockable(text string) string {
	if !strings.Contains(text, "\n") {
		return text
	}
	lines := strings.Split(strings.TrimRightFunc(text, unicode.IsSpace), "\n")
	for i, line := range lines {
		var out []rune
		for _, r := range line {
			if r == '\t' {
				out = append(out, []rune("        ")[len(out)%8:]...)
			} else if !unicode.IsControl(r) {
				out = append(out, r)
			}
		}
		lines[i] = strings.TrimRight(string(out), " ")
	}
	return strings.Join(lines, "\n")
}
