package diag

import (
	"cmp"
	"slices"
	"strings"
)

const maxSuggestions = 3

// Nearest returns the few candidates that name could be a misspelling of, closest first.
func Nearest(name string, candidates []string) []string {
	limit := min(3, max(1, len(name)/3))
	distances := map[string]int{}
	var near []string
	for _, candidate := range candidates {
		if _, seen := distances[candidate]; seen || candidate == name || max(len(candidate)-len(name), len(name)-len(candidate)) > limit {
			continue
		}
		if d := editDistance(strings.ToLower(name), strings.ToLower(candidate)); d <= limit {
			distances[candidate] = d
			near = append(near, candidate)
		}
	}
	slices.SortFunc(near, func(a, b string) int { return cmp.Or(distances[a]-distances[b], strings.Compare(a, b)) })
	return near[:min(len(near), maxSuggestions)]
}

// DidYouMean phrases Nearest as a next step, or returns "" when nothing is near.
func DidYouMean(name string, candidates []string) string {
	near := Nearest(name, candidates)
	if len(near) == 0 {
		return ""
	}
	return "Did you mean '" + strings.Join(near, "' or '") + "'?"
}

// editDistance counts insertions, deletions, replacements and swaps of neighbours.
func editDistance(a, b string) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := 1; i <= len(a); i++ {
		row[0] = i
		for j := 1; j <= len(b); j++ {
			replace := previous[j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			row[j] = min(replace, previous[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
		older, previous, row = previous, row, older
	}
	return previous[len(b)]
}
