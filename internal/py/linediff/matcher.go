package linediff

import (
	"cmp"
	"slices"
)

// difflib takes the longest run of equal lines, the earliest if several are as long, and searches again on each side of it.
// That reads the texts once for each run. Here all runs are listed once, and taken from the longest down; one that
// crosses an earlier choice is cut to what is left of it, and waits for the turn of its new length.

const (
	// In a new text of this many lines, one that makes up more than a hundredth is common, and no run may hold it.
	commonFrom = 200
	// exactPairs is how many pairs of equal lines are all looked at, which covers any two texts of 20,000 lines.
	// Past that, a line is only compared with those of its equals that are in about the same place.
	exactPairs = 4 << 20
	// leastReach is how many those are, at least.
	leastReach = 8
)

// run is where a run starts in each text.
type run struct{ a, b int32 }

type matcher struct {
	// a and b have a number for each line, the same for equal ones, and places gives where b has it, unless it is common.
	a, b   []int32
	places [][]int32
	// waiting has the runs by their length.
	waiting [][]run
	// gaps are what is not matched so far. gapOf has the one for each line of a, or nil.
	gaps  []*Change
	gapOf []*Change
	// steps counts the work.
	steps int
}

func newMatcher(a, b []string) *matcher {
	numbers := make(map[string]int32, len(b))
	number := func(lines []string) []int32 {
		out := make([]int32, len(lines))
		for i, line := range lines {
			n, known := numbers[line]
			if !known {
				n = int32(len(numbers))
				numbers[line] = n
			}
			out[i] = n
		}
		return out
	}
	m := &matcher{b: number(b), a: number(a), gapOf: make([]*Change, len(a))}
	m.places = make([][]int32, len(numbers))
	for j, line := range m.b {
		m.places[line] = append(m.places[line], int32(j))
	}
	for line, places := range m.places {
		if len(b) >= commonFrom && len(places) > len(b)/100+1 {
			m.places[line] = nil
		}
	}
	return m
}

func (m *matcher) changes() (changes []Change) {
	m.newGap(Change{0, len(m.a), 0, len(m.b)})
	m.listRuns()
	for length := len(m.waiting) - 1; length > 0; length-- {
		// Most are of no use by now, which spares sorting them.
		runs := slices.DeleteFunc(m.waiting[length], func(r run) bool { return m.whole(r, length) == nil })
		slices.SortFunc(runs, func(x, y run) int { return cmp.Or(cmp.Compare(x.a, y.a), cmp.Compare(x.b, y.b)) })
		for _, r := range runs {
			if gap := m.whole(r, length); gap != nil {
				m.take(gap, Change{int(r.a), int(r.a) + length, int(r.b), int(r.b) + length})
			}
		}
		m.waiting[length] = nil
	}
	for _, gap := range m.gaps {
		// Where there is no run, the common lines with which both sides start still match.
		for gap.A < gap.AEnd && gap.B < gap.BEnd && m.a[gap.A] == m.b[gap.B] {
			gap.A, gap.B = gap.A+1, gap.B+1
		}
		if gap.A < gap.AEnd || gap.B < gap.BEnd {
			changes = append(changes, *gap)
		}
	}
	slices.SortFunc(changes, func(x, y Change) int { return cmp.Compare(x.A, y.A) })
	return changes
}

func (m *matcher) inRun(i, j int) bool {
	return i >= 0 && j >= 0 && i < len(m.a) && j < len(m.b) && m.a[i] == m.b[j] && m.places[m.a[i]] != nil
}

func (m *matcher) listRuns() {
	pairs, reach := int64(0), len(m.b)
	inA, seen := make([]int64, len(m.places)), make([]int64, len(m.places))
	for _, line := range m.a {
		pairs += int64(len(m.places[line]))
		inA[line]++
	}
	if pairs > exactPairs {
		reach = max(leastReach, exactPairs/4/len(m.a))
	}
	// listed has, for each distance between a line's two places, where the latest run ends in a.
	listed := make([]int32, len(m.a)+len(m.b))
	for i, line := range m.a {
		places := m.places[line]
		middle := int(seen[line] * int64(len(places)) / inA[line])
		first := max(0, min(middle-reach/2, len(places)-reach))
		seen[line]++
		for _, j := range places[first:min(first+reach, len(places))] {
			shift := int(j) - i
			if m.steps++; int(listed[len(m.a)+shift]) > i {
				continue
			}
			start, end := i, i+1
			for m.inRun(start-1, start-1+shift) {
				start--
			}
			for m.inRun(end, end+shift) {
				end++
			}
			listed[len(m.a)+shift] = int32(end)
			m.wait(run{int32(start), int32(start + shift)}, end-start)
		}
	}
}

func (m *matcher) wait(r run, length int) {
	if m.steps += length; length >= len(m.waiting) {
		m.waiting = append(m.waiting, make([][]run, length+1-len(m.waiting))...)
	}
	m.waiting[length] = append(m.waiting[length], r)
}

// whole returns the gap that has all of a run. If there is none, any part of the run that is in a gap waits for its turn.
func (m *matcher) whole(r run, length int) *Change {
	start, end, shift := int(r.a), int(r.a)+length, int(r.b-r.a)
	for i := start; i < end; m.steps++ {
		gap := m.gapOf[i]
		if gap == nil {
			i++
			continue
		}
		from, to := max(start, gap.A, gap.B-shift), min(end, gap.AEnd, gap.BEnd-shift)
		if to-from == length {
			return gap
		}
		if from < to {
			m.wait(run{int32(from), int32(from + shift)}, to-from)
		}
		i = gap.AEnd
	}
	return nil
}

// take matches a run, with all equal lines next to it, and so parts its gap in two.
func (m *matcher) take(gap *Change, same Change) {
	for same.A > gap.A && same.B > gap.B && m.a[same.A-1] == m.b[same.B-1] {
		same.A, same.B = same.A-1, same.B-1
	}
	for same.AEnd < gap.AEnd && same.BEnd < gap.BEnd && m.a[same.AEnd] == m.b[same.BEnd] {
		same.AEnd, same.BEnd = same.AEnd+1, same.BEnd+1
	}
	clear(m.gapOf[same.A:same.AEnd])
	smaller, larger := Change{gap.A, same.A, gap.B, same.B}, Change{same.AEnd, gap.AEnd, same.BEnd, gap.BEnd}
	if smaller.AEnd-smaller.A > larger.AEnd-larger.A {
		smaller, larger = larger, smaller
	}
	// Only the lines of the smaller side move, so none moves often.
	*gap = larger
	m.newGap(smaller)
}

func (m *matcher) newGap(gap Change) {
	m.gaps, m.steps = append(m.gaps, &gap), m.steps+gap.AEnd-gap.A
	for i := gap.A; i < gap.AEnd; i++ {
		m.gapOf[i] = &gap
	}
}
