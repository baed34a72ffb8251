package check

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"muster/internal/base/diag"
)

const shownTags = 5

// nearestTags returns the tags that were most likely meant: misspellings of the wanted one, then its neighbours in version order.
func nearestTags(wanted string, tags []string) []string {
	// Signatures and attestations are kept under tags too.
	tags = slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return strings.HasPrefix(tag, "sha256-") || tag == wanted })
	var nearest []string
	if !strings.ContainsFunc(wanted, unicode.IsDigit) {
		nearest = diag.Nearest(wanted, tags)
	}
	slices.SortFunc(tags, compareVersions)
	after, _ := slices.BinarySearchFunc(tags, wanted, compareVersions)
	for step := range min(len(tags), shownTags) {
		for _, i := range []int{after + step, after - 1 - step} {
			if i >= 0 && i < len(tags) && len(nearest) < shownTags && !slices.Contains(nearest, tags[i]) {
				nearest = append(nearest, tags[i])
			}
		}
	}
	return nearest
}

// compareVersions orders by the numbers in two tags, so that 1.2 and v1.2 are neighbours and 1.10 follows 1.9.
func compareVersions(a, b string) int {
	return cmp.Or(slices.Compare(numbers(a), numbers(b)), cmp.Compare(a, b))
}

func numbers(tag string) (all []uint64) {
	for digits := range strings.FieldsFuncSeq(tag, func(c rune) bool { return !unicode.IsDigit(c) }) {
		number, _ := strconv.ParseUint(digits, 10, 64) // one that is too large becomes the largest
		all = append(all, number)
	}
	return all
}
