package resume

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/run/journal"
)

// changes are tasks, each with what is the matter with it and on which hosts.
type changes struct {
	all   []change
	hosts map[change][]string
}

type change struct{ name, pos, how string }

func (c *changes) add(step *journal.Step, how, host string) {
	one := change{step.Name, step.Pos, how}
	if c.hosts == nil {
		c.hosts = map[change][]string{}
	}
	if c.hosts[one] == nil {
		c.all = append(c.all, one)
	}
	c.hosts[one] = append(c.hosts[one], host)
}

// mostListed keeps a renamed play from filling the screen.
const mostListed = 20

func (c *changes) lines() (lines []string) {
	for _, one := range c.all[:min(len(c.all), mostListed)] {
		line := fmt.Sprintf("'%s' (%s) on %s", one.name, one.pos, HostList(c.hosts[one]))
		if one.how != "" {
			line += ": " + one.how
		}
		lines = append(lines, line)
	}
	if more := len(c.all) - mostListed; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more tasks", more))
	}
	return lines
}

func (c *changes) warnings(help string) (all []diag.Warning) {
	for _, line := range c.lines() {
		all = append(all, diag.Warning{Msg: line + ".", Help: help})
	}
	return all
}

// HostList names the first few of some hosts, each once.
func HostList(hosts []string) string {
	const most = 8
	hosts = slices.Compact(slices.Sorted(slices.Values(hosts)))
	if len(hosts) <= most {
		return strings.Join(hosts, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(hosts[:most-1], ", "), len(hosts)-most+1)
}
