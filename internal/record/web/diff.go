package web

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var hunkHeader = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@`) })

// diffLines gives each line of a unified diff its class. A removed "-- x" looks like a file's header,
// so the lengths in a hunk's header decide how far its lines go.
func diffLines(diff string) []token {
	lines := strings.Split(strings.TrimRight(diff, "\n"), "\n")
	tokens := make([]token, len(lines))
	// These count the lines that the current hunk still has of each side.
	before, after := 0, 0
	for i, line := range lines {
		class := ""
		switch {
		case strings.HasPrefix(line, `\`):
			class = "comment"
		case strings.HasPrefix(line, "@@"):
			class = "hunk"
			before, after = hunkLengths(line)
		case before <= 0 && after <= 0 && (opensFile(lines, i) || opensFile(lines, i-1) && tokens[i-1].Class == "hunk"):
			class = "hunk"
		case strings.HasPrefix(line, "-"):
			class, before = "removed", before-1
		case strings.HasPrefix(line, "+"):
			class, after = "added", after-1
		case strings.HasPrefix(line, " "):
			before, after = before-1, after-1
		default: // other text, such as the mark of a cut, after which the lengths mean nothing
			before, after = 0, 0
		}
		tokens[i] = token{class, line}
	}
	return tokens
}

func hunkLengths(header string) (before, after int) {
	if m := hunkHeader().FindStringSubmatch(header); m != nil {
		before, _ = strconv.Atoi(cmp.Or(m[1], "1"))
		after, _ = strconv.Atoi(cmp.Or(m[2], "1"))
	}
	return before, after
}

// opensFile reports whether the two lines that name a file's sides start at a line.
func opensFile(lines []string, at int) bool {
	starts := func(i int, mark string) bool { return i >= 0 && i < len(lines) && strings.HasPrefix(lines[i], mark) }
	return starts(at, "--- ") && starts(at+1, "+++ ") && (at == 0 || lines[at-1] == "" || starts(at+2, "@@"))
}
