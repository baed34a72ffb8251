package history

import (
	"maps"
	"slices"
	"strings"
)

// Comparison says how one run differs from another.
type Comparison struct {
	A         Run          `json:"a"`
	B         Run          `json:"b"`
	Tasks     []Difference `json:"tasks"`
	Hosts     []Difference `json:"hosts"`
	Sources   []Difference `json:"sources"`
	Artifacts []Difference `json:"artifacts"`
	// Unknown names the sources of both runs of which the history cannot tell whether they changed.
	Unknown []string `json:"unknown"`
	// NotCompared says in words what else may differ.
	NotCompared []string `json:"not_compared"`
}

// Difference is one thing that was "added", "removed" or "changed" from run A to run B.
type Difference struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	A    string `json:"a"`
	B    string `json:"b"`
	// Hosts are those in both runs where a task ended differently.
	Hosts []Difference `json:"hosts,omitempty"`
	// Diff shows how a source changed. Note says what it cannot show, or how a task's name has changed.
	Diff string `json:"diff,omitempty"`
	Note string `json:"note,omitempty"`
}

// Same reports whether all that is compared is known not to differ.
func (c Comparison) Same() bool {
	return len(c.Tasks)+len(c.Hosts)+len(c.Sources)+len(c.Artifacts)+len(c.Unknown) == 0
}

// Sameness is the answer for runs that are the Same.
func (c Comparison) Sameness() string {
	if c.A.isOld() || c.B.isOld() {
		return "No differences in outcomes, artifacts or the sources that were recorded"
	}
	return "No differences in outcomes, sources or artifacts"
}

// Limits says what the comparison has not looked at.
func (c Comparison) Limits() string {
	return "Not compared: " + strings.Join(c.NotCompared, "; ") + "."
}

func notCompared(runs ...Run) []string {
	limits := []string{"the data in results", "facts", "values given with -e", "the environment", "what commands and Python plugins read by themselves"}
	if slices.ContainsFunc(runs, Run.isOld) {
		limits = append(limits, "the files that tasks copied or sent, which earlier releases of muster did not record")
	}
	return limits
}

// Compare compares the runs with the given names.
func (s *Store) Compare(nameA, nameB string) (Comparison, error) {
	a, err := s.Whole(nameA)
	if err != nil {
		return Comparison{}, err
	}
	b, err := s.Whole(nameB)
	if err != nil {
		return Comparison{}, err
	}
	c := Comparison{A: a.Run, B: b.Run, Hosts: differences(hostStates(a), hostStates(b))}
	c.NotCompared = notCompared(a.Run, b.Run)
	c.Artifacts = differences(artifactStates(a), artifactStates(b))
	if c.Tasks, err = s.compareTasks(a, b); err != nil {
		return c, err
	}
	c.Sources, c.Unknown, err = s.compareSources(a, b)
	return c, err
}

// differences compares two sets of named states, and returns what differs by name.
func differences(a, b map[string]string) []Difference {
	all := maps.Clone(a)
	maps.Copy(all, b)
	found := []Difference{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		before, inA := a[name]
		after, inB := b[name]
		if d := (Difference{Name: name, Kind: kindOf(inA, inB), A: before, B: after}); inA != inB || before != after {
			found = append(found, d)
		}
	}
	return found
}

func kindOf(inA, inB bool) string {
	switch {
	case !inA:
		return "added"
	case !inB:
		return "removed"
	}
	return "changed"
}

func hostStates(w Whole) map[string]string {
	states := map[string]string{}
	for _, host := range w.Hosts {
		states[host.Name] = host.Outcomes.String()
	}
	return states
}

func artifactStates(w Whole) map[string]string {
	states := map[string]string{}
	for _, artifact := range w.Artifacts {
		name := artifact.Reference
		if artifact.Platform != "" {
			name += " (" + artifact.Platform + ")"
		}
		states[name] = strings.TrimSpace(states[name] + " " + artifact.Digest)
	}
	return states
}
