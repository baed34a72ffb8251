package pyregex

import (
	"regexp"
	"strings"
	"sync"
)

var (
	// leadingRun matches a pattern's global flags, and after them a `.*` or its like that nothing repeats or makes optional.
	leadingRun = sync.OnceValue(func() *regexp.Regexp {
		const run = `(?:\.|\[\\s\\S\])[*+]\??`
		return regexp.MustCompile(`^(?:\(\?([aimsu]+)\))?(` + run + `|\((?:\?:|\?P<\w+>)?` + run + `\))(?:[^*+?{]|$)`)
	})
	// choiceOrReference errs on the side of finding one.
	choiceOrReference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\||\\[1-9]|\(\?P=|\(\?[(#]`) })
)

// starts returns an assertion that spares a search the places where it cannot succeed. A pattern that opens with `.*` has
// tried the whole line, or the whole text, from its first place; trying again from each character takes quadratic time.
func starts(pattern string, flags Flags) string {
	if !strings.ContainsAny(pattern, "*+") || flags&Verbose != 0 {
		return ""
	}
	switch opening := leadingRun().FindStringSubmatch(pattern); {
	case opening == nil || choiceOrReference().MatchString(pattern):
		return ""
	case flags&DotAll != 0 || strings.Contains(opening[1], "s") || strings.Contains(opening[2], `\S`):
		return `\G`
	}
	return `(?:\G|(?<=\n))`
}
