package app

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
)

// Text is the report for people.
func (r Report) Text() (text string) {
	for i, s := range r.Applications {
		if i > 0 {
			text += "\n"
		}
		rows := []string{"  HOST\tARCH\tREVISION\tSTATE"}
		for _, u := range s.Units {
			revision := "none"
			if u.Origin != nil {
				revision = strconv.Itoa(u.Origin.Revision)
			}
			rows = append(rows, fmt.Sprintf("  %s\t%s\t%s\t%s", u.Host, u.Arch, revision, u.Describe()))
		}
		text += headline(s.Name, s.Origin, s.Constraints) + Columns(rows)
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
	if p.Goal.Origin == (Origin{}) {
		return NotDeployed(p.Name).Error()
	}
	var rows []string
	for _, c := range p.Config {
		rows = append(rows, fmt.Sprintf("  config\t%s\t%s", c.Option, c.Describe()))
	}
	for _, c := range p.Changes {
		rows = append(rows, fmt.Sprintf("  %s\t%s\t%s", c.Step, c.Host, c.Describe()))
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
	return headline(p.Name, p.Goal.Origin, p.Goal.Constraints) + Columns(rows)
}

// Columns lines up rows whose cells are parted by tabs.
func Columns(rows []string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, strings.Join(rows, "\n"))
	w.Flush()
	return text.String()
}
