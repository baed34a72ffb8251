package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/diag"
)

// Status says how muster deals with something that a playbook uses.
type Status string

// The statuses. Removed syntax can run only in the classic profile.
const (
	Native      Status = "native"
	Bridged     Status = "bridged"
	Removed     Status = "removed"
	Unsupported Status = "unsupported"
	Unchecked   Status = "unchecked"
)

// Report is the doctor's answer. Its JSON form is versioned.
type Report struct {
	Version  int        `json:"version"`
	Profile  string     `json:"profile"`
	CanRun   bool       `json:"can_run"`
	Findings []*Finding `json:"findings"`

	byKey map[key]*Finding
}

// Finding is one module, plugin or piece of syntax, and everywhere that it is used.
type Finding struct {
	Status Status  `json:"status"`
	Kind   string  `json:"kind"`
	Name   string  `json:"name"`
	Note   string  `json:"note,omitempty"`
	Places []Place `json:"places"`
}

// Place is a position in a file.
type Place struct {
	File   string `json:"file"`
	Line   int32  `json:"line"`
	Column int32  `json:"column"`
}

type key struct {
	status     Status
	kind, name string
}

const reportVersion = 1

func (r *Report) add(status Status, kind, name, note string, pos diag.Pos) {
	finding := r.byKey[key{status, kind, name}]
	if finding == nil {
		finding = &Finding{Status: status, Kind: kind, Name: name, Note: note, Places: []Place{}}
		r.byKey[key{status, kind, name}], r.Findings = finding, append(r.Findings, finding)
	}
	if place := (Place{pos.Path(), pos.Line, pos.Col}); pos.IsValid() && !slices.Contains(finding.Places, place) {
		finding.Places = append(finding.Places, place)
	}
	r.CanRun = r.CanRun && status != Unsupported
}

func (r *Report) sort() {
	slices.SortFunc(r.Findings, func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(a.Status, b.Status), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
}

// Text lays the report out for people, the worst news last.
func (r *Report) Text() string {
	var out strings.Builder
	for _, section := range []struct {
		status  Status
		heading string
		places  int
	}{
		{Native, "Native", 1},
		{Bridged, "Bridged: runs through Python", 3},
		{Unchecked, "Not checked: only a run can tell", 3},
		{Removed, "Removed from Ansible: needs --compat=classic", 10},
		{Unsupported, "Cannot run", 10},
	} {
		heading := section.heading + "\n"
		for _, finding := range r.Findings {
			if finding.Status == section.status {
				out.WriteString(heading + finding.text(section.places))
				heading = ""
			}
		}
		if heading == "" {
			out.WriteString("\n")
		}
	}
	if r.CanRun {
		return out.String() + "Everything that was checked can run in the " + r.Profile + " profile.\n"
	}
	return out.String() + "This playbook cannot run as it is in the " + r.Profile + " profile.\n"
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
		places = append([]string{f.Note}, places...)
	}
	return strings.Join(append([]string{fmt.Sprintf("  %-10s %s", f.Kind, f.Name)}, places...), "\n      ") + "\n"
}
