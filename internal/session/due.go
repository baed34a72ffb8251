package session

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/project/inventory"
	"muster/internal/run/engine/resume"
	"muster/internal/run/journal"
)

// mostOlder bounds what a run reads of a playbook that fails again and again.
const mostOlder = 10

// warnOfOlder tells a run that starts over of the handlers which it may never notify.
func (j *journaling) warnOfOlder(r *Runner) {
	j.older = map[*journal.Journal][]journal.Handler{}
	read, named := 0, map[journal.Handler]bool{}
	for other := range j.shelf.Of(j.playbooks) {
		if read++; read > mostOlder {
			return
		}
		if !j.sharesInventory(other) || j.earlier != nil && other.ID() == j.earlier.ID() || other.Running() {
			continue
		}
		var due []journal.Handler
		if all := other.Due(); j.earlier == nil && len(all) > 0 {
			inRun := among(r.Inventory, "all")
			due = slices.DeleteFunc(all, func(h journal.Handler) bool { return !inRun(h.Host) })
		}
		// A playbook that fails again and again may leave the same ones each time.
		j.older[other], due = due, slices.DeleteFunc(slices.Clone(due), func(h journal.Handler) bool { return named[h] })
		for _, h := range due {
			named[h] = true
		}
		if len(due) == 0 {
			continue
		}
		help := "This run notifies them only if their tasks change something again."
		if other.HasRecords() {
			help += " --resume " + other.Name() + " runs them, with all else that was left."
		}
		r.Bus.Warn(diag.Warning{Msg: fmt.Sprintf("Run %s left handlers due: %s.", other.Name(), listHandlers(due)), Help: help})
	}
}

// among returns a test for the hosts of some patterns. It also holds for a host that a task may add.
func among(inv *inventory.Inventory, patterns ...string) func(host string) bool {
	hosts, _ := inv.Select(patterns, "") // a play reports a pattern that is wrong
	selected := map[string]bool{}
	for _, h := range hosts {
		selected[h.Name] = true
	}
	return func(host string) bool {
		known := inv.Host(host)
		return selected[host] || known == nil || known.Implicit
	}
}

// listHandlers takes them in the order of their names.
func listHandlers(due []journal.Handler) string {
	var parts, hosts []string
	for i, h := range due {
		if hosts = append(hosts, h.Host); i+1 == len(due) || due[i+1].Name != h.Name {
			parts, hosts = append(parts, fmt.Sprintf("'%s' on %s", h.Name, resume.HostList(hosts))), nil
		}
	}
	return strings.Join(parts, "; ")
}
