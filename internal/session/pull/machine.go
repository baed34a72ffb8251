package pull

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"muster/internal/base/diag"
	"muster/internal/base/nss"
	"muster/internal/py/pypath"
	"muster/internal/session"
)

// machine holds the names of the machine that muster runs on.
type machine struct{ node, fullName string }

func thisMachine(ctx context.Context) machine {
	node, err := os.Hostname()
	if err != nil {
		node = "localhost"
	}
	return machine{node: node, fullName: nss.System{}.FullName(ctx, node)}
}

func shortName(name string) string {
	short, _, _ := strings.Cut(name, ".")
	return short
}

// limit is the pattern of every name that an inventory may have for the machine.
func (m machine) limit() string {
	names := []string{"localhost"}
	for _, name := range []string{m.fullName, m.node, shortName(m.fullName), shortName(m.node), "127.0.0.1"} {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ",")
}

// playbooks returns the paths of those that are named, or else of the one in dir that is meant for the machine.
func (m machine) playbooks(dir string, named []string) ([]string, error) {
	var found, faults []string
	candidates := named
	if len(named) == 0 {
		candidates = slices.Compact([]string{m.fullName + ".yml", shortName(m.fullName) + ".yml", "local.yml"})
	}
	for _, name := range candidates {
		path := filepath.Clean(pypath.Join(dir, name))
		if fault := faultOf(path); fault != "" {
			faults = append(faults, path+": "+fault)
		} else if found = append(found, path); len(named) == 0 {
			return found, nil
		}
	}
	if faults == nil {
		return found, nil
	}
	return nil, session.OptionsError{Err: diag.Errorf(diag.Pos{}, "Could not find a playbook to run.\n%s", strings.Join(faults, "\n")).
		WithHelp("Name a playbook by its path in the repository, or add a local.yml to it.")}
}

func faultOf(path string) string {
	const readable = 4
	if _, err := os.Stat(path); err != nil {
		return "File does not exist"
	} else if syscall.Access(path, readable) != nil {
		return "File is not readable"
	}
	return ""
}
