package yaml

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

func load(text string, options Options) (value.Value, error) {
	return Load(&diag.Source{Path: "f", Text: text}, options)
}

// recorded returns pairs of a document and the repr of what ansible-core 2.20 loads from it, or "error".
func recorded(tb testing.TB) (cases [][2]string) {
	data, err := os.ReadFile("testdata/answers.json")
	if err != nil || json.Unmarshal(data, &cases) != nil {
		tb.Fatal("cannot read the answers:", err)
	}
	return cases
}

func TestAgreesWithAnsible(t *testing.T) {
	for _, c := range recorded(t) {
		got := "error"
		if v, err := load(c[0], Options{}); err == nil {
			got = value.Repr(v)
		}
		if got != c[1] {
			t.Errorf("%q:\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestStringsKnowTheirOrigin(t *testing.T) {
	for text, want := range map[string]string{
		"é: [x]\nk:   v":                       "f:2:6 1",
		"{\"é\": 1,\r\n \"k\": \"v\"}":         "f:2:7 1",
		"k: !unsafe v":                         "f:1:4 2",
		"a: !unsafe [x]\nk: v":                 "f:2:4 1",
		`{"k": {"__ansible_unsafe": "{{v}}"}}`: "f:1:28 2",
	} {
		v, err := load(text, Options{Trusted: true})
		if err != nil {
			t.Fatal(err)
		}
		item, _ := v.(*value.Dict).Get("k")
		if s := item.(value.Str); fmt.Sprint(s.Pos(), s.Marks) != want {
			t.Errorf("%q: got %v %v, want %s", text, s.Pos(), s.Marks, want)
		}
	}
}

func TestProblemsHavePositionAndCause(t *testing.T) {
	bomb, tower := "a0: &a0 [x, x]\n", "a0: &a0 []\n"
	for i := range 300 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
		tower += fmt.Sprintf("a%d: &a%[1]d [*a%d]\n", i+1, i)
	}
	for text, want := range map[string][2]string{
		"a: {{ b }}":                 {"f:1:5", "needs quotes"},
		"a: b: c":                    {"f:1:5", "colon and a space"},
		"a:\n\tb: 1":                 {"f:2:1", "not tabs"},
		"a: 1\nb: \"x\n":             {"f:2:4", "never closed"},
		"a: 1\na: 2":                 {"f:2:1", "duplicate mapping key 'a'"},
		"a: caf\xe9":                 {"f:1:7", "UTF-8"},
		"&a [*a]":                    {"f:1:5", "never inside it"},
		bomb:                         {"f:19:", "aliases expand"},
		tower:                        {"f:200:", "levels deep"},
		strings.Repeat("[", 100_000): {"f:1:", "levels deep"},
		strings.Repeat("- ", 1000):   {"f:1:", "levels deep"},
	} {
		_, err := load(text, Options{DuplicateKeys: "error"})
		if err == nil {
			t.Errorf("%.30q loaded", text)
		} else if got := diag.Render(err); !strings.Contains(got, want[0]) || !strings.Contains(got, want[1]) {
			t.Errorf("%.30q: got %s, want %q", text, got, want)
		}
	}
}

func FuzzLineEndsDoNotMatter(f *testing.F) {
	for _, c := range recorded(f) {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := load(text, Options{})
		if err != nil && !diag.PosOf(err).IsValid() {
			t.Fatalf("no position: %v", err)
		}
		if err != nil || strings.ContainsAny(text, "\r\ufeff") {
			return
		}
		dos, err := load("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"), Options{})
		if err != nil || value.Repr(dos) != value.Repr(v) {
			t.Fatalf("got %s, %v, want %s", value.Repr(dos), err, value.Repr(v))
		}
	})
}
