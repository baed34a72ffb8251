package dnf

import (
	"encoding/xml"
	"slices"
	"strings"

	"muster/internal/py/pyregex"
)

// comps are the groups of packages, and the environments that are groups of groups.
type comps struct {
	Groups       []group `xml:"group"`
	Environments []group `xml:"environment"`
}

type group struct {
	ID       string   `xml:"id"`
	Names    []string `xml:"name"`
	Packages []member `xml:"packagelist>packagereq"`
	Groups   []string `xml:"grouplist>groupid"`
	Options  []member `xml:"optionlist>groupid"`
}

type member struct {
	Name     string `xml:",chardata"`
	Type     string `xml:"type,attr"`
	Requires string `xml:"requires,attr"`
	Default  string `xml:"default,attr"`
}

func (c *catalog) readComps() (all comps, err error) {
	for _, r := range c.repos {
		text, err := r.metadata("group")
		if text != nil && err == nil && r.flag("enablegroups", true) {
			err = xml.Unmarshal(text, &all) // it appends
		}
		if err != nil {
			return all, err
		}
	}
	return all, nil
}

// idOf finds a group by its ID or name, or else by a pattern in any case.
func idOf(groups []group, spec string) string {
	exact := func(name string) bool { return name == spec }
	loose := func(name string) bool { return pyregex.Fnmatch(strings.ToLower(spec), strings.ToLower(name)) }
	for _, fits := range []func(string) bool{exact, loose} {
		if i := slices.IndexFunc(groups, func(g group) bool { return fits(g.ID) || slices.ContainsFunc(g.Names, fits) }); i >= 0 {
			return groups[i].ID
		}
	}
	return ""
}

// groupMembers are those of each repository's part of the group.
func (c comps) groupMembers(id string) (members []member) {
	for _, g := range c.Groups {
		if g.ID == id {
			members = append(members, g.Packages...)
		}
	}
	return members
}

func (c comps) environmentMembers(id string) (members []member) {
	for _, environment := range c.Environments {
		if environment.ID != id {
			continue
		}
		for _, id := range environment.Groups {
			members = append(members, c.groupMembers(id)...)
		}
		for _, option := range environment.Options {
			if strings.EqualFold(option.Default, "true") {
				members = append(members, c.groupMembers(option.Name)...)
			}
		}
	}
	return members
}
