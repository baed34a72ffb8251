package doctor

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/record/report"
)

// section is the findings of one status.
type section struct {
	status Status
	// label goes before the counts, and heading above the list.
	label, heading string
	// places is how many are shown for each finding.
	places int
}

func problemSections() []section {
	return []section{
		{Unsupported, "", "Cannot run", 10},
		{Removed, "", "Removed from Ansible: needs --compat=classic", 10},
		{Ignored, "", "Ignored: the run goes on without it", 3},
	}
}

func otherSections() []section {
	return []section{
		{Native, "Native", "Native", 1},
		{Bridged, "Bridged", "Bridged: runs through Python", 3},
		{Unchecked, "Not checked", "Not checked: only a run can tell", 3},
	}
}

// Text lays the report out for people: the problems, and then the rest as counts or, with ShowAll, in full.
func (r *Report) Text() string {
	var out strings.Builder
	for _, s := range problemSections() {
		out.WriteString(r.list(s))
	}
	var summary string
	for _, s := range otherSections() {
		if r.ShowAll {
			out.WriteString(r.list(s))
		} else {
			summary += row(s.label, r.counts(s.status))
		}
	}
	if summary != "" {
		summary += row("Callbacks", r.names("callback")) + row("Vars plugins", r.names("vars"))
	}
	if r.LeftOut > 0 {
		summary += row("Left out", []string{report.Count(r.LeftOut, "task") + " that the flags do not run"})
	}
	if summary != "" {
		out.WriteString(summary + "\n")
	}
	if !r.ShowAll {
		out.WriteString("--all lists everything, with its places.\n")
	}
	if r.CanRun {
		return out.String() + "Everything that was checked can run in the " + r.Profile + " profile.\n"
	}
	return out.String() + "This playbook cannot run as it is in the " + r.Profile + " profile.\n"
}

func row(label string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return fmt.Sprintf("%-13s %s\n", label, strings.Join(items, ", "))
}

func (r *Report) list(s section) (text string) {
	for _, finding := range r.Findings {
		if finding.Status == s.status {
			text += finding.text(s.places)
		}
	}
	if text == "" {
		return ""
	}
	return s.heading + "\n" + text + "\n"
}

// counts says how many findings of each kind have a status, the commonest first.
func (r *Report) counts(status Status) (counts []string) {
	var kinds []string
	tally := map[string]int{}
	for _, f := range r.Findings {
		if f.Status != status {
			continue
		}
		if tally[f.Kind]++; tally[f.Kind] == 1 {
			kinds = append(kinds, f.Kind)
		}
	}
	slices.SortStableFunc(kinds, func(a, b string) int { return tally[b] - tally[a] })
	for _, kind := range kinds {
		noun := kind
		if kind == "vars" || kind == "become" || kind == "strategy" {
			noun += " plugin"
		}
		counts = append(counts, report.Count(tally[kind], noun))
	}
	return counts
}

// names lists the plugins of a kind that take part in the run.
func (r *Report) names(kind string) (names []string) {
	for _, f := range r.Findings {
		if f.Kind == kind && (f.Status == Native || f.Status == Bridged) {
			names = append(names, fmt.Sprintf("%s (%s)", f.Name, f.Status))
		}
	}
	return names
}

func (f *Finding) text(limit int) string {
	var places []string
	for _, place := range f.Places[:min(limit, len(f.Places))] {
		places = append(places, fmt.Sprintf("%s:%d:%d", place.File, place.Line, place.Column))
	}
	if more := len(f.Places) - limit; more > 0 {
		places[limit-1] += fmt.Sprintf(" and %d more", more)
	}
	if f.Status == Native {
		return fmt.Sprintf("  %-10s %-36s %s\n", f.Kind, f.Name, strings.Join(places, ""))
	}
	if f.Note != "" {
		places = append(strings.Split(f.Note, "\n"), places...)
	}
	return strings.Join(append([]string{fmt.Sprintf("  %-10s %s", f.Kind, f.Name)}, places...), "\n      ") + "\n"
}
