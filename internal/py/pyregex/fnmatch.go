package pyregex

import (
	"slices"
	"strings"
)

// Fnmatch is Python's fnmatch.fnmatchcase: `*` and `?` match a slash and a leading dot too,
// `[!a-z]` negates, and a backslash is an ordinary character.
func Fnmatch(pattern, name string) bool {
	if !strings.ContainsAny(pattern, "*?[") {
		return pattern == name
	}
	want, text := decode(pattern).runes, decode(name).runes
	p, n := 0, 0
	// Only the latest star ever has to take more, which keeps the search polynomial.
	afterStar, taken := -1, 0
	for n < len(text) || p < len(want) {
		if p < len(want) && want[p] == '*' {
			p++
			afterStar, taken = p, n
		} else if size := matchOne(want[p:], text[n:]); size > 0 {
			p, n = p+size, n+1
		} else if afterStar >= 0 && taken < len(text) {
			taken++
			p, n = afterStar, taken
		} else {
			return false
		}
	}
	return true
}

// matchOne returns how much of the pattern matches the first character of text, or 0.
func matchOne(pattern, text []rune) int {
	if len(pattern) == 0 || len(text) == 0 {
		return 0
	}
	if members, negated, size := bracket(pattern); size > 0 {
		if inSet(members, text[0]) != negated {
			return size
		}
	} else if pattern[0] == '?' || pattern[0] == text[0] {
		return 1
	}
	return 0
}

func bracket(pattern []rune) (members []rune, negated bool, size int) {
	if pattern[0] != '[' || len(pattern) < 3 {
		return nil, false, 0
	}
	first := 1
	if negated = pattern[1] == '!'; negated {
		first++
	}
	end := slices.Index(pattern[first+1:], ']')
	if end < 0 {
		return nil, false, 0
	}
	return pattern[first : first+1+end], negated, first + end + 2
}

func inSet(members []rune, r rune) bool {
	for i := 0; i < len(members); i++ {
		low, high := members[i], members[i]
		if i+2 < len(members) && members[i+1] == '-' {
			high, i = members[i+2], i+2
		}
		if low <= r && r <= high {
			return true
		}
	}
	return false
}
