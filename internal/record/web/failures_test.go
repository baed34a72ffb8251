package web

import (
	"fmt"
	"slices"
	"testing"

	"muster/internal/record/history"
)

func TestFailuresAreGroupedByCause(t *testing.T) {
	var got []string
	for _, c := range causesOf([]history.Result{
		{Task: 1, Host: "alpha", Status: "unreachable", Message: "connect to alpha: 10.0.0.1 port 22: Connection refused"},
		{Task: 1, Host: "beta", Status: "unreachable", Message: "connect to beta: 10.0.0.2 port 22: Connection timed out"},
		{Task: 1, Host: "t", Status: "unreachable", Message: "connect to t: 10.0.0.3 port 22: Connection refused"},
		{Task: 2, Host: "a", Status: "failed", Message: "no space"},
		{Task: 2, Host: "b", Status: "failed", Message: "no space"},
		{Task: 3, Host: "c", Status: "failed", Message: "no space"},
	}) {
		got = append(got, fmt.Sprint(c.Host, " ", len(c.Others), c.Varies()))
	}
	if want := []string{"alpha 1 true", "beta 0 false", "a 1 false", "c 0 false"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
