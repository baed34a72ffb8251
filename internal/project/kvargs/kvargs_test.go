package kvargs

import (
	"encoding/json"
	"maps"
	"os"
	"testing"

	"muster/internal/base/value"
)

// recorded.json holds ansible-core 2.20's answers; null stands for an error.
func TestAgreesWithAnsible(t *testing.T) {
	data, err := os.ReadFile("testdata/recorded.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Text           string
		Plain, Command map[string]string
	}
	if err := json.Unmarshal(data, &cases); err != nil {
		t.Fatal(err)
	}
	check := func(text string, parse func(value.Str) (*value.Dict, error), want map[string]string) {
		args, err := parse(value.String(text))
		got := map[string]string{}
		for key, v := range args.Fields() {
			got[key] = value.Text(v)
		}
		if (err != nil) != (want == nil) || !maps.Equal(got, want) {
			t.Errorf("%q: got %q (%v), want %q", text, got, err, want)
		}
	}
	for _, c := range cases {
		check(c.Text, Parse, c.Plain)
		check(c.Text, ParseCommand, c.Command)
	}
}

func FuzzParseKeepsTrust(f *testing.F) {
	f.Add(`a=1 b="{{ x }}" rest \` + "\n" + `\x4`)
	f.Fuzz(func(t *testing.T, text string) {
		args, _ := Parse(value.String(text).Marked(value.Unsafe))
		for key, v := range args.All() {
			if marks := v.(value.Str).Marks; marks != value.Unsafe {
				t.Errorf("%s has marks %b", value.Repr(key), marks)
			}
		}
	})
}
