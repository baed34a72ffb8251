package web

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"muster/internal/record/history"
)

// A run's page reads this many failures, and shows this many causes of them.
const (
	failuresRead = 2000
	causesShown  = 10
)

// cause is a failure, with the others of its task that say about the same.
type cause struct {
	history.Result
	Others []history.Result
}

// Varies reports whether the others' messages are only similar.
func (c cause) Varies() bool {
	return slices.ContainsFunc(c.Others, func(other history.Result) bool { return other.Message != c.Message })
}

// causesOf groups failures, so that one which hit a hundred hosts does not hide the next.
func causesOf(failures []history.Result) []cause {
	type key struct {
		task         int
		status, gist string
	}
	var causes []cause
	places := map[key]int{}
	// In the order of arrival, a cause keeps its first failure and its place while the run goes on.
	for _, failure := range slices.SortedStableFunc(slices.Values(failures), func(a, b history.Result) int { return cmp.Compare(a.ID, b.ID) }) {
		k := key{failure.Task, failure.Status, gist(failure)}
		if place, seen := places[k]; seen {
			causes[place].Others = append(causes[place].Others, failure)
		} else {
			places[k], causes = len(causes), append(causes, cause{Result: failure})
		}
	}
	for _, c := range causes {
		slices.SortStableFunc(c.Others, func(a, b history.Result) int { return cmp.Compare(a.Host, b.Host) })
	}
	return causes
}

// gist is a message without its host's name and its numbers, such as addresses and times.
func gist(r history.Result) string {
	words := slices.DeleteFunc(strings.Fields(r.Message), func(word string) bool {
		return strings.TrimFunc(word, unicode.IsPunct) == r.Host || strings.ContainsFunc(word, unicode.IsDigit)
	})
	return strings.Join(words, " ")
}

// FailureCount counts the results that failed or were unreachable.
func (v runView) FailureCount() int { return v.Run.Outcomes["failed"] + v.Run.Outcomes["unreachable"] }

// FailuresShown counts those of them that Causes hold.
func (v runView) FailuresShown() int {
	count := len(v.Causes)
	for _, c := range v.Causes {
		count += len(c.Others)
	}
	return count
}
