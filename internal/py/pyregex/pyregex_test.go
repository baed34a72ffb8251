package pyregex

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestAgreesWithPython(t *testing.T) {
	var cases []struct {
		Pattern, Text, Sub   string
		Invalid, Match, Full bool
		Split                []string
	}
	data, err := os.ReadFile("testdata/python.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		re, err := Compile(c.Pattern, 0)
		if (err != nil) != c.Invalid {
			t.Errorf("Compile(%q): %v", c.Pattern, err)
		}
		if err != nil {
			continue
		}
		sub, _, _ := re.Sub(`<\g<0>>`, c.Text, 0)
		match, _ := re.Match(c.Text)
		full, _ := re.FullMatch(c.Text)
		split, _ := re.Split(c.Text, 0)
		if sub != c.Sub || (match != nil) != c.Match || (full != nil) != c.Full || !slices.Equal(split, c.Split) {
			t.Errorf("got %q %v %v %q, want %+v", sub, match != nil, full != nil, split, c)
		}
	}
}

func TestReplacement(t *testing.T) {
	re, _ := Compile(`(?P<first>.)(x)?=`, 0)
	for replacement, want := range map[string]string{
		`\1\2|\g<first>\g<1>0`: "\xffé\xfe|\xfe\xfe0\xfd",
		`\n\\\.\101\0`:         "\xffé\n\\\\.A\x00\xfd",
		`\3`:                   "invalid group reference 3 at position 1",
		`\d`:                   `bad escape \d at position 0`,
		`\g<other>`:            "unknown group name 'other'",
	} {
		got, _, err := re.Sub(replacement, "\xffé\xfe=\xfd", 0)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", replacement, got, want)
		}
	}
}

func TestRunawayPatternStopsWithoutQuotingTheSubject(t *testing.T) {
	re, _ := compile(`^(\w+\s?)+(\w|\w\w)+\1$`, 0, time.Millisecond)
	_, err := re.Search(strings.Repeat("hunter2", 20) + "!")
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestFnmatch(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"*", "", true}, {"*.c", ".a/b.c", true}, {"a?", "aé", true}, {"a?", "a", false}, {"[!a-c]x", "dx", true},
		{"[]a]", "]", true}, {"[a", "[a", true}, {"[a-]", "-", true}, {`\*`, `\x`, true}, {"*a*b", "aaa", false}, {"[^a]", "b", false},
	} {
		if got := Fnmatch(c.pattern, c.name); got != c.want {
			t.Errorf("Fnmatch(%q, %q) = %v", c.pattern, c.name, got)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`(?x)(?P<a>[^]\w-]+?)\1{,2}(?(a)b|c)`, `\g<a>\1`)
	f.Fuzz(func(t *testing.T, pattern, replacement string) {
		if re, err := compile(pattern, 0, time.Millisecond); err == nil {
			if got, count, err := re.Sub(replacement, "a\xffé", 0); err == nil && count == 0 && got != "a\xffé" {
				t.Errorf("no match, yet the text became %q", got)
			}
		}
	})
}
