package app

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"

	"muster/internal/app/spec"
)

// Text is the report for people.
func (r Report) Text() (text string) {
	for i, s := range r.Applications {
		if i > 0 {
			text += "\n"
		}
		rows := []string{"  HOST\tARCH\tREVISION\tSTATE\tADDRESS"}
		for _, u := range s.Units {
			revision := "none"
			if u.Origin != nil {
				revision = strconv.Itoa(u.Origin.Revision)
			}
			rows = append(rows, fmt.Sprintf("  %s\t%s\t%s\t%s\t%s", u.Host, u.Arch, revision, u.Describe(), u.Address))
			if u.Leader {
				rows[len(rows)-1] += "\tleader"
			}
		}
		text += headline(s.Name, s.Origin, s.Constraints) + Columns(rows)
		for _, r := range s.Relations {
			text += fmt.Sprintf("  %s %s %s, related to %s\n", End{s.Name, r.Endpoint}, Verb(r.Provides), r.Interface, r.With)
		}
	}
	return text
}

func headline(name string, o Origin, constraints string) string {
	if constraints != "" {
		constraints = ", constraints " + constraints
	}
	return fmt.Sprintf("%s: %s, channel %s, base %s%s\n", name, o, o.Channel, o.Base, constraints)
}

// Text is the plan for people.
func (p *Plan) Text() string {
	heading := headline(p.Name, p.Goal.Origin, p.Goal.Constraints)
	switch r := p.request; {
	case p.Relation != nil:
		heading = fmt.Sprintf("%s %s, interface %s\n", r.Operation, p.Relation.pair(p.Name), p.Relation.Interface)
	case r.relates():
		heading = fmt.Sprintf("%s and %s are not related\n", r.end(), r.Other)
	case p.Goal.Origin == (Origin{}):
		return NotDeployed(p.Name).Error()
	}
	var rows []string
	for _, c := range p.Config {
		rows = append(rows, fmt.Sprintf("  config\t%s\t%s", c.Option, c.Describe()))
	}
	for _, c := range p.Changes {
		whose := ""
		if c.Application != p.Name || p.request.relates() {
			whose = c.Application + ", "
		}
		rows = append(rows, fmt.Sprintf("  %s\t%s\t%s%s", c.Step, c.Host, whose, c.Describe()))
	}
	for _, note := range p.Notes {
		rows = append(rows, "  "+note)
	}
	for _, reason := range p.PassedOver {
		rows = append(rows, "  passed over: "+reason)
	}
	switch {
	case len(p.Changes) > 0:
	case p.ChangesRecords():
		rows = append(rows, "  only the units' records change")
	default:
		rows = append(rows, "  nothing to do")
	}
	return heading + Columns(rows)
}

// Describe says what the step does to the unit.
func (c Change) Describe() string {
	switch {
	case c.Setup == nil:
		return "its record and files only"
	case c.Step == spec.Refresh:
		return fmt.Sprintf("revision %d to %d, %s", c.Previous, c.Setup.Origin.Revision, c.unit.Arch)
	case c.reasons != nil:
		return fmt.Sprintf("revision %d, %s, for a change in %s", c.Setup.Origin.Revision, c.unit.Arch, strings.Join(c.reasons, ", "))
	}
	return fmt.Sprintf("revision %d, %s", c.Setup.Origin.Revision, c.unit.Arch)
}

func (o Origin) String() string { return fmt.Sprintf("revision %d of %s", o.Revision, o.Name) }

// Text is the plan for people.
func (p *ActionPlan) Text() string {
	var rows []string
	for _, job := range p.Jobs {
		rows = append(rows, fmt.Sprintf("  %s\t%s\trevision %d, %s", p.Action, job.Host, job.Setup.Origin.Revision, job.Build.Arch))
	}
	return fmt.Sprintf("%s: action %s\n", p.Name, p.Action) + Columns(rows)
}

// Columns lines up rows whose cells are parted by tabs.
func Columns(rows []string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, strings.Join(rows, "\n"))
	w.Flush()
	return text.String()
}
