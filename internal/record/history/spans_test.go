package history

import (
	"slices"
	"testing"
)

func TestSpansCountTimeOnce(t *testing.T) {
	var s spans
	for _, span := range [][2]int64{{50, 60}, {10, 20}, {15, 25}, {30, 31}, {5000, 5010}, {28, 52}, {12, 13}} {
		s = s.with(span[0], span[1])
	}
	if want := (spans{{10, 25}, {28, 60}, {5000, 5010}}); !slices.Equal(s, want) || s.total() != 57 || s.before(30).total() != 17 {
		t.Errorf("the spans are %v", s)
	}
	if got := s.drawn(10); !slices.Equal(got, spans{{0, 50}, {4990, 5000}}) {
		t.Errorf("they are drawn as %v", got)
	}
}
