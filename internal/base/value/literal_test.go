package value

import (
	"encoding/json"
	"os"
	"testing"
)

// The answers were recorded from Python's ast.literal_eval.
func TestParseLiteral(t *testing.T) {
	data, err := os.ReadFile("testdata/literals.json")
	var cases [][2]string
	if err != nil || json.Unmarshal(data, &cases) != nil {
		t.Fatal("cannot read the answers:", err)
	}
	for _, c := range cases {
		got := "error"
		if v, ok := ParseLiteral(c[0]); ok {
			got = Repr(v)
		}
		if got != c[1] {
			t.Errorf("%s: got %s, want %s", c[0], got, c[1])
		}
	}
}
