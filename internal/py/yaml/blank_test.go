package yaml

import (
	"math/rand/v2"
	"strings"
	"testing"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

func blank(text string) (string, error) {
	rest, _, err := Blank(&diag.Source{Text: text}, "X", func(d *value.Dict) bool { return d.Has("hide") })
	return rest, err
}

func TestBlank(t *testing.T) {
	for text, want := range map[string]string{
		"- a: 1\n": "- a: 1\n",
		"- a: é\n  hide: 1 # why\n  # more\n\n# next\n- b: 2\n":      "- X\n\n\n\n# next\n- b: 2\n",
		"- b: 2\n- hide: 1\n  a: |\n    one\n    # two":              "- b: 2\n- X\n\n\n",
		"\ufeff- hide: 1\r\n  a: 1\r\n- b: 2\r\n":                    "- X\n\n- b: 2\n",
		"[é, {hide: 1}, {b: 2}, {a: 1,\n hide: 1}, hide: 1, c]":      "[é, X, {b: 2}, X\n         , X, c]",
		"- {hide: 1} # why\n- b\n":                                   "- X\n- b\n",
		"- hide: 1\n  a: \"one\n# two\"\n- b\n":                      "- X\n\n\n- b\n",
		"t:\n  - block:\n      - {hide: 1}\n    hide: 1\nu: 1\n":     "t:\n  - X\n\n\nu: 1\n",
		"v: &v |\n  # one\nw: &w [*v]\nx: &x 1\nt: {hide: 1, a: *w}": "v: X\n\nw: X\nx: &x 1\nt: X",
		"q: &q {hide: 1}\nt:\n  <<: *q\n  a: 1\nu: 1\n...\n":         "q: X\nt:\n  X\n\nu: 1\n...\n",
		"t: {hide: 1, a: !vault x}\nt: 2\n":                          "t: X\nt: 2\n",
		"v: !unsafe &v one\nt: {hide: 1, a: *v}\n":                   "v: X\nt: X\n",
	} {
		if got, err := blank(text); got != want || err != nil {
			t.Errorf("%q became %q, %v; want %q", text, got, err, want)
		}
	}
	if _, err := blank("- hide: 1\n a: ["); err == nil {
		t.Error("text that does not parse was passed")
	}
}

func TestBlankKeepsTheLinesOfAnyText(t *testing.T) {
	pieces := []string{"hide: 1", "{hide: 1}", "\n", "\n", "  ", "- ", "a: ", "&x ", "*x", "[", "]", ", ", "é", "# c", "|", "? ", "'", "---", "!!map "}
	random, blanked := rand.New(rand.NewPCG(1, 2)), 0
	for range 50_000 {
		var text strings.Builder
		for range 1 + random.IntN(8) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		got, err := blank(text.String())
		if err == nil && strings.Count(got, "\n") != strings.Count(text.String(), "\n") {
			t.Fatalf("%q became %q", text.String(), got)
		}
		blanked += strings.Count(got, "X")
	}
	if blanked < 1000 {
		t.Errorf("only %d mappings were blanked", blanked)
	}
}
