// Package linediff finds the changes between two texts that Python's difflib finds, in time that grows about as they do.
package linediff

// Change says that lines A to AEnd of the old text give way to lines B to BEnd of the new one. The ends are not included.
type Change struct{ A, AEnd, B, BEnd int }

// Hunk is some changes, and the stretch that they and their context take.
type Hunk struct {
	Change
	Changes []Change
}

// Hunks returns the changes, with those together whose context, of that many lines, would touch.
func Hunks(a, b []string, context int) (hunks []Hunk) {
	for _, c := range newMatcher(a, b).changes() {
		if n := len(hunks); n == 0 || c.A-hunks[n-1].AEnd > context {
			before := min(context, c.A)
			hunks = append(hunks, Hunk{Change: Change{A: c.A - before, B: c.B - before}})
		}
		last, after := &hunks[len(hunks)-1], min(context, len(a)-c.AEnd)
		last.AEnd, last.BEnd, last.Changes = c.AEnd+after, c.BEnd+after, append(last.Changes, c)
	}
	return hunks
}
