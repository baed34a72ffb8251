// Package packagefacts holds the package_facts module.
package packagefacts

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/apt"
	"muster/internal/host/module/rpm"
)

type args struct {
	Managers []string `arg:"manager" default:"auto"`
	Strategy string   `arg:"strategy" default:"first" oneof:"first,all"`
}

func (args) Fact() string { return "packages" }

// managers are in the order in which `auto` tries them, each with the program that shows that a host has it.
var managers = []struct{ name, program string }{
	{"apk", "apk"}, {"apt", "apt-get"}, {"pacman", "pacman"}, {"pkg", "pkg"}, {"pkg_info", "pkg_info"}, {"portage", "qlist"}, {"rpm", "rpm"},
}

// Module lists the packages that apt and rpm have installed.
func Module(rpms *rpm.Database) *module.Module {
	return module.Define("ansible.builtin.package_facts", func(ctx context.Context, h *module.Host, a args) (module.Plan, error) {
		packages := map[string][]any{}
		for _, manager := range a.candidates(h) {
			if err := list(ctx, h, manager, rpms, packages); err != nil {
				return module.Plan{}, err
			}
			if a.Strategy == "first" && len(packages) > 0 {
				break
			}
		}
		if len(packages) == 0 {
			return module.Plan{}, module.Failf("Could not detect a supported package manager from the following list: %s, "+
				"or the required Python library is not installed. Check warnings for details.", value.Repr(value.Strings(a.Managers)))
		}
		return module.Plan{Result: module.Result{Facts: map[string]any{a.Fact(): packages}}}, nil
	}).LooksAhead().OnlyReads().ReturnsFacts().Stoppable()
}

// candidates are the managers that the task names, and for `auto` then those that the host has.
func (a args) candidates(h *module.Host) (names []string) {
	add := func(name string) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	auto := false
	for _, name := range a.Managers {
		switch name = strings.ToLower(name); name {
		case "auto":
			auto = true
		case "dnf", "dnf5", "yum", "zypper":
			add("rpm")
		default:
			add(name)
		}
	}
	for _, manager := range managers {
		if auto && has(h, manager.program) {
			add(manager.name)
		}
	}
	return names
}

func has(h *module.Host, program string) bool {
	_, err := h.LookPath(program)
	return err == nil
}

func list(ctx context.Context, h *module.Host, manager string, rpms *rpm.Database, into map[string][]any) error {
	found := 0
	add := func(name string, fact any) { into[name], found = append(into[name], fact), found+1 }
	switch {
	case manager == "apt" && has(h, "apt-get"):
		facts, err := apt.PackageFacts(ctx, h)
		if err != nil {
			return err
		}
		for _, fact := range facts {
			add(fact.Name, fact)
		}
	case manager == "rpm" && has(h, "rpm"):
		installed, err := rpms.Installed(ctx, h, "/")
		if err != nil {
			return err
		}
		for _, p := range installed {
			add(p.Name, rpmFactOf(p, h.Compat.TypedRPMFacts))
		}
	case manager == "apt" || manager == "rpm":
		h.Warn("Requested package manager %s was not usable by this module: the host does not have it", manager)
		return nil
	default:
		return module.UsePython("a package manager other than apt and rpm")
	}
	if found == 0 {
		h.Warn(`Found "%s" but no associated packages`, manager)
	}
	return nil
}

type rpmFact struct {
	Name    string      `key:"name"`
	Version string      `key:"version"`
	Release string      `key:"release"`
	Epoch   value.Value `key:"epoch"`
	Arch    value.Value `key:"arch"`
	Source  string      `key:"source"`
}

// rpmFactOf allows for a package without an epoch, and for a key, which has no architecture.
func rpmFactOf(p rpm.Package, typed bool) rpmFact {
	fact := rpmFact{p.Name, p.Version, p.Release, value.String("None"), value.String("None"), "rpm"}
	if typed {
		fact.Epoch, fact.Arch = value.None, value.None
	}
	if epoch, err := strconv.ParseInt(p.Epoch, 10, 64); err == nil && typed {
		fact.Epoch = value.Int(epoch)
	} else if err == nil {
		fact.Epoch = value.String(p.Epoch)
	}
	if p.Arch != "" {
		fact.Arch = value.String(p.Arch)
	}
	return fact
}
