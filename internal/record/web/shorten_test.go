package web

import (
	"slices"
	"strings"
	"testing"
)

func TestShortNamesKeepWhatTellsThemApart(t *testing.T) {
	for names, want := range map[string]string{
		"web1 k8s-production-worker-01 k8s-production-worker-02":                              "web1 k8s-production-worker-01 k8s-production-worker-02",
		"kubernetes-production-worker-01 kubernetes-production-worker-02":                     "kubernetes-production…01 kubernetes-production…02",
		"alpha.frankfurt.prod.example.com beta.frankfurt.prod.example.com":                    "alpha.frankfurt.prod.ex… beta.frankfurt.prod.exa…",
		"kubernetes-production-worker-25.example.com":                                         "kubernetes-productio…25…",
		"application-server-frontend.paris.example application-server-frontend.tokyo.example": "application-serve…paris… application-serve…tokyo…",
		"équipe-équipe-équipe-équipe-un équipe-équipe-équipe-équipe-une":                      "équipe-équipe-équipe-…un équipe-équipe-équipe…une",
	} {
		if got := strings.Join(shorten(strings.Fields(names), labelWidth), " "); got != want {
			t.Errorf("%s: got %s", names, got)
		}
	}
}

func FuzzShortNamesDiffer(f *testing.F) {
	long := strings.Repeat("a", 40)
	f.Add(long + " " + long + "a " + long + "aa " + long + "b" + long + " b" + long)
	f.Add("ip-10-0-1-11.eu-central-1.compute.internal ip-10-0-11-1.eu-central-1.compute.internal ip-10-0-1-11.eu-central-2.compute.internal")
	f.Fuzz(func(t *testing.T, text string) {
		names := slices.Compact(slices.Sorted(strings.FieldsSeq(strings.ToValidUTF8(text, "?"))))
		if short := shorten(names, labelWidth); len(slices.Compact(slices.Sorted(slices.Values(short)))) != len(names) {
			t.Errorf("%q become %q", names, short)
		}
	})
}
