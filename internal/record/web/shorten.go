package web

import (
	"slices"
	"unicode"
)

// shorten cuts names to about a number of characters, and keeps what tells each from the others.
// A name that would read like another stays whole.
func shorten(names []string, width int) []string {
	whole := make([][]rune, len(names))
	for i, name := range names {
		whole[i] = []rune(name)
	}
	short := make([]string, len(names))
	uses := map[string]int{}
	for i, name := range whole {
		short[i] = abridge(name, whole, width)
		uses[short[i]]++
	}
	for i := range short {
		if uses[short[i]] > 1 {
			short[i] = names[i]
		}
	}
	return short
}

func abridge(name []rune, others [][]rune, width int) string {
	if len(name) <= width {
		return string(name)
	}
	kept := make([]bool, len(name))
	for _, other := range others {
		if at := commonStart(name, other); at < len(name) {
			keepWord(kept, name, at)
		} else if len(other) > len(name) {
			keepWord(kept, name, len(name)-1)
		}
	}
	// The room that is left goes to numbers, which tell a host from those on other pages, and then to the start.
	for at, r := range name {
		if unicode.IsDigit(r) && !kept[at] {
			more := slices.Clone(kept)
			if keepWord(more, name, at); len(elide(name, more)) <= width {
				kept = more
			}
		}
	}
	for at := 0; at < len(name) && len(elide(name, kept)) < width; at++ {
		kept[at] = true
	}
	return string(elide(name, kept))
}

func commonStart(a, b []rune) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// keepWord marks the letters and digits around a place. Of a long word, such as a hash, it marks only the nearest.
func keepWord(kept []bool, name []rune, at int) {
	const reach = 5
	kept[at] = true
	for _, step := range []int{-1, 1} {
		for n := 1; n <= reach; n++ {
			i := at + n*step
			if i < 0 || i >= len(name) || !unicode.In(name[i], unicode.Letter, unicode.Digit) {
				break
			}
			kept[i] = true
		}
	}
}

// elide puts an ellipsis in the place of each stretch that is not kept, unless that saves nothing.
func elide(name []rune, kept []bool) []rune {
	var out []rune
	for i, r := range name {
		opensGap := !kept[i] && (i == 0 || kept[i-1])
		switch {
		case kept[i], opensGap && (i+1 == len(name) || kept[i+1]):
			out = append(out, r)
		case opensGap:
			out = append(out, '…')
		}
	}
	return out
}
