package inventory

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
)

// recordedPatterns returns pairs of a pattern and the hosts that ansible-core 2.20 selects from testdata/hosts.
func recordedPatterns(tb testing.TB) (inv *Inventory, cases [][2]string) {
	data, err := os.ReadFile("testdata/patterns.json")
	must(tb, err)
	must(tb, json.Unmarshal(data, &cases))
	inv, err = Load(tb.Context(), []string{"testdata/hosts"}, Options{})
	must(tb, err)
	return inv, cases
}

func selected(inv *Inventory, pattern, order string) string {
	hosts, err := inv.Select([]string{pattern}, order)
	if err != nil {
		return "error"
	}
	return strings.Join(Names(hosts), " ")
}

func TestPatternsAgreeWithAnsible(t *testing.T) {
	inv, cases := recordedPatterns(t)
	for _, c := range cases {
		if got := selected(inv, c[0], ""); got != c[1] {
			t.Errorf("%s: got %q, want %q", c[0], got, c[1])
		}
	}
}

func TestLimitAndOrder(t *testing.T) {
	inv, _ := recordedPatterns(t)
	must(t, inv.SetLimit("loner,@"+writeFile(t, "\ufeffdb\r\n\r\n!*.com")))
	for order, want := range map[string]string{
		"": "loner db1 db2", "reverse_inventory": "db2 db1 loner", "sorted": "db1 db2 loner", "reverse_sorted": "loner db2 db1", "upward": "error",
	} {
		if got := selected(inv, All, order); got != want {
			t.Errorf("%s: got %q, want %q", order, got, want)
		}
	}
}

func FuzzATermAndItsNegationShareNoHost(f *testing.F) {
	inv, cases := recordedPatterns(f)
	for _, c := range cases {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		hosts, err := inv.Match([]string{pattern})
		if len(distinct(slices.Clone(hosts))) != len(hosts) {
			t.Fatalf("repeated hosts: %q", Names(hosts))
		}
		if terms := splitTerms(pattern); err == nil && len(terms) == 1 && !narrows(terms[0]) {
			if rest := selected(inv, terms[0]+",!"+terms[0], ""); rest != "" {
				t.Fatalf("left %s", rest)
			}
		}
	})
}
