package linediff

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/pmezard/go-difflib/difflib"
)

// byDifflib asks a port of Python's own algorithm.
func byDifflib(a, b []string, context int) (hunks []Hunk) {
	for _, group := range difflib.NewMatcher(a, b).GetGroupedOpCodes(context) {
		first, last := group[0], group[len(group)-1]
		hunk := Hunk{Change: Change{first.I1, last.I2, first.J1, last.J2}}
		for _, op := range group {
			if op.Tag != 'e' {
				hunk.Changes = append(hunk.Changes, Change{op.I1, op.I2, op.J1, op.J2})
			}
		}
		hunks = append(hunks, hunk)
	}
	return hunks
}

func lines(count int, line func(i int) int) []string {
	out := make([]string, count)
	for i := range out {
		out[i] = strconv.Itoa(line(i))
	}
	return out
}

func TestHunksAreThoseOfDifflib(t *testing.T) {
	for seed := range uint64(600) {
		r := rand.New(rand.NewPCG(seed, 0))
		size, kinds := r.IntN([]int{8, 60, 450}[seed%3]), 1+r.IntN([]int{3, 20, 300}[r.IntN(3)])
		line := func(int) int { return r.IntN(1 + r.IntN(kinds)) }
		a := lines(size, line)
		b := slices.Clone(a)
		for range r.IntN(size/4 + 3) {
			from, at := r.IntN(len(a)+1), r.IntN(len(b)+1)
			added := [][]string{lines(r.IntN(3), line), a[from:min(len(a), from+r.IntN(12))]}[r.IntN(2)]
			b = slices.Replace(b, at, min(len(b), at+r.IntN(6)), added...)
		}
		context := r.IntN(4)
		if got, want := Hunks(a, b, context), byDifflib(a, b, context); !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d:\n%v\n%v\ngot  %v\nwant %v", seed, a, b, got, want)
		}
	}
}

// hardPair gives line i of each text, of n lines.
type hardPair func(i, n int) (a, b int)

func hardPairs() map[string]hardPair {
	everyFifth := func(i, line int) (a, b int) { return line, []int{-1 - line, line, line, line, line}[i%5] }
	return map[string]hardPair{
		"every fifth":         func(i, _ int) (int, int) { return everyFifth(i, i) },
		"all changed":         func(i, _ int) (int, int) { return i, -1 - i },
		"reversed":            func(i, n int) (int, int) { return i, n - 1 - i },
		"one line repeated":   func(i, _ int) (int, int) { return everyFifth(i, 0) },
		"a block repeated":    func(i, _ int) (int, int) { return everyFifth(i, i%101) },
		"few lines, shuffled": func(i, _ int) (int, int) { return i * i % 233, i * i % 239 },
	}
}

func (pair hardPair) texts(n int) (a, b []string) {
	return lines(n, func(i int) int { a, _ := pair(i, n); return a }), lines(n, func(i int) int { _, b := pair(i, n); return b })
}

func TestLargeTextsTakeFewStepsForEachLine(t *testing.T) {
	const size, mostSteps = 50_000, 100
	for name, pair := range hardPairs() {
		a, b := pair.texts(size)
		m := newMatcher(a, b)
		var patched []string
		done := 0
		for _, c := range m.changes() {
			patched, done = append(append(patched, a[done:c.A]...), b[c.B:c.BEnd]...), c.AEnd
		}
		if !slices.Equal(append(patched, a[done:]...), b) {
			t.Errorf("%s: the changes do not lead to the new text", name)
		}
		if m.steps > mostSteps*size {
			t.Errorf("%s: %d steps for each line", name, m.steps/size)
		}
	}
}

func BenchmarkHunks(bench *testing.B) {
	for name, pair := range hardPairs() {
		for _, size := range []int{5_000, 20_000, 50_000, 500_000} {
			bench.Run(name+"/"+strconv.Itoa(size), func(bench *testing.B) {
				for a, b := pair.texts(size); bench.Loop(); {
					Hunks(a, b, 3)
				}
			})
		}
	}
}
