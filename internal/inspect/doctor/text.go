package doctor

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"muster/internal/record/report"
)

// Without ShowAll, more warnings than these are only counted, and a finding has at most these places.
const (
	fewWarnings = 5
	fewPlaces   = 3
)

// section is the findings of one status.
type section struct {
	status Status
	// label goes before the counts, and heading above the list.
	label, heading string
}

func problemSections() []section {
	return []section{
		{Unsupported, "", "Cannot run"},
		{Removed, "", "Removed from Ansible: needs --compat=classic"},
		{Ignored, "", "Ignored: the run goes on without it"},
	}
}

func otherSections() []section {
	return []section{
		{Native, "Native", "Native"},
		{Bridged, "Bridged", "Bridged: runs through Python"},
		{Unchecked, "Not checked", "Not checked: only a run can tell"},
	}
}

// Text lays the report out for people: the problems, and then the rest as counts or, with ShowAll, in full.
func (r *Report) Text() string {
	var out strings.Builder
	for _, s := range problemSections() {
		out.WriteString(r.list(s))
	}
	out.WriteString(r.listHosts())
	var summary string
	if len(r.Warnings) > 0 && (r.ShowAll || len(r.Warnings) <= fewWarnings) {
		out.WriteString(r.listWarnings())
	} else if len(r.Warnings) > 0 {
		summary = row("Warnings", []string{strconv.Itoa(len(r.Warnings))})
	}
	for _, s := range otherSections() {
		if r.ShowAll {
			out.WriteString(r.list(s))
		} else {
			summary += row(s.label, r.counts(s.status))
		}
	}
	if !r.ShowAll {
		summary += row("Callbacks", r.names("callback")) + row("Vars plugins", r.names("vars"))
	}
	if len(r.pythonModules) > 0 {
		summary += row("Hosts need", []string{r.hostPythons + " for " + r.someOf(r.pythonModules) + "; --connect asks them"})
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

func (r *Report) someOf(names []string) string {
	if r.ShowAll || len(names) <= fewPlaces {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:fewPlaces], ", "), len(names)-fewPlaces)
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
			text += r.describe(finding)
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

func (r *Report) listWarnings() string {
	var out strings.Builder
	out.WriteString("Warnings\n")
	for _, w := range r.Warnings {
		out.WriteString("  " + strings.Join(append([]string{w.Message}, r.spell(w.Places, 1)...), "\n      ") + "\n")
	}
	return out.String() + "\n"
}

func (r *Report) describe(f *Finding) string {
	if f.Status == Native {
		return fmt.Sprintf("  %-10s %-36s %s\n", f.Kind, f.Name, strings.Join(r.spell(f.Places, 1), ""))
	}
	limit := fewPlaces
	if r.ShowAll && f.Status != Bridged {
		limit = len(f.Places)
	}
	lines := []string{fmt.Sprintf("  %-10s %s", f.Kind, f.Name)}
	if f.Note != "" {
		lines = append(lines, strings.Split(f.Note, "\n")...)
	}
	return strings.Join(append(lines, r.spell(f.Places, limit)...), "\n      ") + "\n"
}

// spell returns the first places, and ends the last with how many more there are.
func (r *Report) spell(places []Place, limit int) (lines []string) {
	for _, place := range places[:min(limit, len(places))] {
		lines = append(lines, fmt.Sprintf("%s:%d:%d", strings.TrimPrefix(place.File, r.dir+"/"), place.Line, place.Column))
	}
	if more := len(places) - limit; more > 0 {
		lines[limit-1] += fmt.Sprintf(" and %d more", more)
	}
	return lines
}
