// Package generated makes small playbooks from seeds, so that muster and Ansible can be compared on combinations
// that nobody would think of writing.
package generated

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Project is a playbook, site.yml, with its inventory and all that it includes.
type Project struct {
	Files map[string]string
	// Free says that the hosts do not keep step, so only each host's own order can be compared.
	Free bool
}

// String lists the files.
func (p Project) String() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(p.Files)) {
		fmt.Fprintf(&text, "# %s\n%s", name, p.Files[name])
	}
	return text.String()
}

// Hash names the project by its content.
func (p Project) Hash() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(p.String())))[:20] }

// entry is an item of a YAML list: a play, a block or a task.
type entry struct {
	fields []string
	lists  []list
}

type list struct {
	key     string
	entries []entry
}

func (e *entry) add(format string, args ...any) {
	e.fields = append(e.fields, fmt.Sprintf(format, args...))
}

func (e *entry) nest(key string, entries []entry) { e.lists = append(e.lists, list{key, entries}) }

func render(entries []entry, indent string) string {
	var text strings.Builder
	for _, e := range entries {
		if len(e.lists) == 0 {
			fmt.Fprintf(&text, "%s- {%s}\n", indent, strings.Join(e.fields, ", "))
			continue
		}
		lead := indent + "- "
		for _, field := range e.fields {
			text.WriteString(lead + field + "\n")
			lead = indent + "  "
		}
		for _, l := range e.lists {
			text.WriteString(lead + l.key + ":\n" + render(l.entries, indent+"    "))
			lead = indent + "  "
		}
	}
	return text.String()
}
