package shellwords

import (
	"slices"
	"testing"
)

// The answers are those of Python's shlex.
func TestSplitComments(t *testing.T) {
	for in, want := range map[string][]string{
		`a "b c"'d' ''`:    {"a", "b cd", ""},
		`"\a\"\\" \a '\a'`: {`\a"\`, "a", `\a`},
		"a#b\nc '#' #d":    {"a", "c", "#"},
	} {
		if got, err := SplitComments(in); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", in, got, err)
		}
	}
	for _, in := range []string{`"a`, `a\`} {
		if _, err := Split(in); err == nil {
			t.Errorf("%s: no error", in)
		}
	}
}

func FuzzJoinThenSplit(f *testing.F) {
	f.Add("it's", "")
	f.Add("a b#", "\\\"\n\xff")
	f.Fuzz(func(t *testing.T, a, b string) {
		if got, err := SplitComments(Join([]string{a, b})); err != nil || !slices.Equal(got, []string{a, b}) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
