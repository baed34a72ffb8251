// Package docs keeps the manual true to the code.
package docs

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/builtin"
	"muster/internal/run/action/catalog"
	"muster/test/testenv"
)

var update = flag.Bool("update", false, "write docs/modules.md and the report in docs/preflight.md")

const introduction = `# Native modules

Look here for whether a module or an option is built in. ` + "`muster doctor -i inventory site.yml --all`" + ` answers that for a whole playbook.
Any other module [runs through Python](plugins.md).

These run in Go, with Ansible's options and result keys. [writing-modules.md](writing-modules.md) and [files.md](files.md)
list the cases that they leave to Python. This page is generated from their argument types by
` + "`go test ./test/docs -update`" + `.
`

func TestModuleReferenceIsCurrent(t *testing.T) {
	path := testenv.Root(t) + "/docs/modules.md"
	if *update {
		if err := os.WriteFile(path, []byte(moduleReference()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if text, err := os.ReadFile(path); err != nil || string(text) != moduleReference() {
		t.Errorf("docs/modules.md is out of date (%v): run go test ./test/docs -update", err)
	}
}

// isAnsibles leaves out muster's own modules, which have pages of their own or serve only its commands.
func isAnsibles(name string) bool {
	return strings.HasPrefix(name, "ansible.") || strings.HasPrefix(name, "community.")
}

func moduleReference() string {
	modules, actions := builtin.Table(), catalog.Actions()
	var out strings.Builder
	out.WriteString(introduction + "\n## Actions\n\nThese work on the controller, or through one of the modules below:\n\n")
	for _, name := range slices.Sorted(maps.Keys(actions)) {
		if isAnsibles(name) && modules[name] == nil && !actions[name].Wraps {
			fmt.Fprintf(&out, "- `%s`\n", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		if isAnsibles(name) {
			fmt.Fprintf(&out, "\n## %s\n\n%s\n", name, describe(modules[name]))
		}
	}
	return out.String()
}

func describe(m *module.Module) string {
	var options []string
	for _, option := range m.Options() {
		if !strings.HasPrefix(option.Name, "_") {
			options = append(options, describeOption(option))
		}
	}
	text := "No options."
	if len(options) > 0 {
		text = strings.Join(options, ", ") + "."
	}
	if !m.SupportsCheckMode() {
		text += " Skipped in check mode."
	}
	return text
}

func describeOption(o module.Option) string {
	notes := []string{o.Type}
	if len(o.Choices) > 0 {
		notes[0] = strings.Join(o.Choices, " / ")
	}
	if o.Required {
		notes = append(notes, "required")
	}
	if !value.IsNone(o.Default) {
		notes = append(notes, "default `"+value.Repr(o.Default)+"`")
	}
	if len(o.Aliases) > 0 {
		notes = append(notes, "also `"+strings.Join(o.Aliases, "`, `")+"`")
	}
	return fmt.Sprintf("**%s** (%s)", o.Name, strings.Join(notes, "; "))
}
