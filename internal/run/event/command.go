package event

import (
	"strings"

	"muster/internal/base/credential"
)

// command blanks extra variables, which often hold passwords, in every spelling of the flag.
// The name of a file of variables stays.
func (r redactor) command(args []string) []string {
	out := make([]string, len(args))
	valueFollows := false
	for i, arg := range args {
		start, found := 0, valueFollows
		if !valueFollows {
			start, found = extraVarsValue(arg)
		}
		valueFollows = found && !valueFollows && start == len(arg)
		if found && start < len(arg) && arg[start] != '@' {
			arg = arg[:start] + Mask
		}
		out[i] = credential.MaskSpans(arg, append(r.find(arg, search{skipWordy: true}), assigned(arg)...))
	}
	return out
}

// extraVarsValue reports whether arg is the extra-vars flag, and where in it the value starts.
func extraVarsValue(arg string) (start int, found bool) {
	if strings.HasPrefix(arg, "--") {
		name, _, _ := strings.Cut(arg, "=")
		return min(len(name)+1, len(arg)), len(name) > len("--") && strings.HasPrefix("--extra-vars", name)
	}
	// Short flags without a value may come first, as in -vve.
	const switches = "bkoCDJKv"
	letters, isFlag := strings.CutPrefix(arg, "-")
	rest, found := strings.CutPrefix(strings.TrimLeft(letters, switches), "e")
	return len(arg) - len(rest), isFlag && found
}
