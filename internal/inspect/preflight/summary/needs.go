package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"muster/internal/inspect/preflight"
	"muster/internal/record/report"
)

// Need is a task that fetches something which no bundle brings.
type Need struct {
	Place
	Hosts []string `json:"hosts,omitempty"`
	What  []string `json:"what"`
	Why   string   `json:"why"`
	// Certain says that the task will run, and fail without a network. Blocks says that the run is refused for it.
	Certain bool `json:"certain"`
	Blocks  bool `json:"blocks"`
}

func (b builder) needs(survey *preflight.Survey, gaps []*Gap) []*Need {
	needs, byKey, covered := []*Need{}, map[[2]string]*Need{}, map[string]bool{}
	for _, w := range slices.Concat(survey.Wants, survey.Unserved) {
		if !w.NeedsNetwork() {
			continue
		}
		place, why := b.place(w.Task.Name, w.Task.Pos), b.mask(w.WhyUnserved())
		n := byKey[[2]string{place.At, why}]
		if n == nil {
			n = &Need{Place: place, Why: why}
			byKey[[2]string{place.At, why}], covered[place.At], needs = n, true, append(needs, n)
		}
		n.What, n.Hosts, n.Certain = append(n.What, b.reference(w)), append(n.Hosts, w.Host), n.Certain || w.SureToNeedNetwork()
	}
	for _, g := range gaps {
		// The others say that a host or a task has failed, and not that something is fetched.
		if !covered[g.At] && !slices.Contains([]string{"host", "facts", "task"}, g.What) {
			why := "its " + g.What + ", which muster cannot see past"
			covered[g.At], needs = true, append(needs, &Need{Place: g.Place, Hosts: g.Hosts, What: []string{cmp.Or(g.Module, "something")}, Why: why})
		}
	}
	for _, n := range needs {
		n.What, n.Hosts = slices.Compact(slices.Sorted(slices.Values(n.What))), slices.Compact(slices.Sorted(slices.Values(n.Hosts)))
		n.Blocks = n.Certain && survey.Offline
	}
	slices.SortStableFunc(needs, func(x, y *Need) int { return cmp.Compare(x.verb(), y.verb()) })
	return needs
}

func (n *Need) verb() string {
	if n.Certain {
		return "will"
	}
	return "may"
}

// Fetches says what the task fetches and why no bundle has it, as the rest of a sentence about the task.
func (n *Need) Fetches() string {
	what := strings.Join(n.What[:min(len(n.What), shownTasks)], ", ")
	if more := len(n.What) - shownTasks; more > 0 {
		what += fmt.Sprintf(" and %d more", more)
	}
	return oneLine(fmt.Sprintf("%s fetch %s, because of %s", n.verb(), what, n.Why))
}

// NeedsText lists the tasks that need a network, with the certain ones last, where they are seen.
func (r *Report) NeedsText() string {
	if len(r.Needs) == 0 {
		return ""
	}
	var out strings.Builder
	blocks := slices.ContainsFunc(r.Needs, func(n *Need) bool { return n.Blocks })
	fmt.Fprintf(&out, "%s: a bundle does not bring all that is needed by %s\n", severity(blocks), report.Count(len(r.Needs), "task"))
	for _, n := range r.Needs {
		fmt.Fprintf(&out, "  %s %s\n", n.Place, n.Fetches())
	}
	if blocks {
		out.WriteString("  If the hosts can reach a network for that, --allow-network lets the run start.\n")
	}
	return out.String() + "\n"
}
