package system

import (
	"slices"
	"strings"
)

// fstabEntry holds the six fields of a line, escaped: source, folder, type, options, dump and pass.
type fstabEntry []string

func newFstabEntry(fields ...string) fstabEntry {
	escape := strings.NewReplacer(`\`, `\134`, " ", `\040`, "&", `\046`, "\t", `\011`, "\n", `\012`)
	for i, field := range fields {
		fields[i] = escape.Replace(field)
	}
	return fields
}

// describes reports whether a line is about the same mount. Swap areas share the folder "none", and differ by source.
func (e fstabEntry) describes(fields []string) bool {
	if len(fields) < 4 || len(fields) > 6 || fields[1] != e[1] {
		return false
	}
	return e[0] == "" || fields[1] != "none" || fields[2] != "swap" || fields[0] == e[0]
}

func fstabFields(line string) []string {
	line, _, _ = strings.Cut(line, "#")
	return strings.Fields(line)
}

// setIn returns the table with the entry in it, and whether that is a change.
func (e fstabEntry) setIn(table string) (string, bool) {
	lines, listed, changed := splitLines(table), false, false
	for i, line := range lines {
		if fields := fstabFields(line); e.describes(fields) {
			if listed = true; !slices.Equal(fields, e) {
				lines[i], changed = strings.Join(e, " "), true
			}
		}
	}
	if !listed {
		lines, changed = append(lines, strings.Join(e, " ")), true
	}
	return joinLines(lines), changed
}

func (e fstabEntry) removeFrom(table string) (string, bool) {
	lines := splitLines(table)
	count := len(lines)
	lines = slices.DeleteFunc(lines, func(line string) bool { return e.describes(fstabFields(line)) })
	return joinLines(lines), len(lines) != count
}
