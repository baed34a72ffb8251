package check

import (
	"context"
	"regexp"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/network"
	"muster/internal/inspect/preflight"
	"muster/internal/py/shellwords"
)

// hostNeedsNothing reports whether the host is in a state in which the task would not fetch the want.
func (c *checker) hostNeedsNothing(ctx context.Context, w *preflight.Want) bool {
	var sum network.Checksum
	if w.Unless.Matches != "" && w.File != nil {
		use := w.Use
		use.Task, use.Mask, use.Hidden = w, w.Secrets.After(c.Mask), w.NoLog
		request, _ := withChecksum(ctx, c.live, *w.File, use) // without a checksum, no file matches
		sum = request.Checksum
	}
	test := shellTest(w.Unless, sum)
	if test == "" {
		return false
	}
	answer, err := c.onHost(ctx, w, "{ "+test+"; } >/dev/null 2>&1")
	return err == nil && answer.RC == 0
}

// shellTest returns a command that changes nothing, and succeeds on a host that is in one of the states. It may be "".
func shellTest(unless module.Unless, sum network.Checksum) string {
	var tests []string
	exists := func(path module.Path) string {
		if unless.Glob {
			return "ls -d -- " + quotePath(path, true)
		}
		return "test -e " + quotePath(path, false)
	}
	if unless.Exists != "" {
		tests = append(tests, exists(unless.Exists))
	}
	if unless.Missing != "" {
		tests = append(tests, "! "+exists(unless.Missing))
	}
	if unless.Dir != "" && tests != nil {
		tests = []string{"cd " + quotePath(unless.Dir, false) + " && { " + strings.Join(tests, " || ") + "; }"}
	}
	if unless.Matches != "" && sum.Hex != "" {
		tests = append(tests, shellwords.Quote(sum.Algorithm+"sum")+" < "+quotePath(unless.Matches, false)+" | grep -q "+shellwords.Quote("^"+sum.Hex+" "))
	}
	if unless.Succeeds != "" {
		tests = append(tests, unless.Succeeds)
	}
	if tests == nil {
		return ""
	}
	return "{ " + strings.Join(tests, "; } || { ") + "; }"
}

// expansion matches what a module expands in a path: a leading ~ or ~user, a variable, and a wildcard.
var expansion = regexp.MustCompile(`^~[\w.-]*(/|$)|\$[A-Za-z_]\w*|\$\{[A-Za-z_]\w*\}|[*?]|\[!?[\w.-]+\]`)

// quotePath quotes a path for the shell, but for the parts that the module would expand.
func quotePath(path module.Path, glob bool) string {
	var out strings.Builder
	text, done := string(path), 0
	literal := func(end int) {
		if end > done {
			out.WriteString("'" + strings.ReplaceAll(text[done:end], "'", `'"'"'`) + "'")
		}
	}
	for _, span := range expansion.FindAllStringIndex(text, -1) {
		part := text[span[0]:span[1]]
		switch {
		case part[0] == '$':
			// A variable that is not set stays as it is written.
			part = `"${` + strings.Trim(part, "${}") + `-\$` + strings.Trim(part, "${}") + `}"`
		case part[0] != '~' && !glob:
			continue
		}
		literal(span[0])
		out.WriteString(part)
		done = span[1]
	}
	literal(len(text))
	return out.String()
}
