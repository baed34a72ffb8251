package doctor

import (
	"cmp"
	"slices"

	"muster/internal/base/diag"
)

// Status says how muster deals with something that a playbook uses.
type Status string

// The statuses. Removed syntax can run only in the classic profile, and a run warns of what is ignored and goes on.
const (
	Native      Status = "native"
	Bridged     Status = "bridged"
	Removed     Status = "removed"
	Unsupported Status = "unsupported"
	Unchecked   Status = "unchecked"
	Ignored     Status = "ignored"
)

// Report is the doctor's answer. Its JSON form is versioned.
type Report struct {
	Version  int        `json:"version"`
	Profile  string     `json:"profile"`
	CanRun   bool       `json:"can_run"`
	Findings []*Finding `json:"findings"`
	// Hosts are those that lack the Python which some task needs.
	Hosts []*Host `json:"hosts"`
	// Warnings are those that loading gave, as it would in a run.
	Warnings []Warning `json:"warnings"`
	// LeftOut counts the tasks that the flags keep from running.
	LeftOut int `json:"left_out"`

	// ShowAll makes Text list what it would count.
	ShowAll bool `json:"-"`

	byKey map[key]*Finding
	// dir is the working directory, from which Text gives paths.
	dir string
	// pythonModules need hostPythons on hosts that have not been asked for it.
	pythonModules []string
	hostPythons   string
}

// Warning has at most one place.
type Warning struct {
	Message string  `json:"message"`
	Places  []Place `json:"places"`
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

func placesOf(pos diag.Pos) []Place {
	if !pos.IsValid() {
		return []Place{}
	}
	return []Place{{pos.Path(), pos.Line, pos.Col}}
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
	if place := placesOf(pos); len(place) > 0 && !slices.Contains(finding.Places, place[0]) {
		finding.Places = append(finding.Places, place[0])
	}
	r.CanRun = r.CanRun && status != Unsupported
}

func (r *Report) sort() {
	slices.SortStableFunc(r.Hosts, func(a, b *Host) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(r.Findings, func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(a.Status, b.Status), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
}
