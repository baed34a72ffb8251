package apt

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/host/module"
)

type factsArgs struct {
	Managers []string `arg:"manager" default:"auto"`
	Strategy string   `arg:"strategy" default:"first" oneof:"first,all"`
}

type packageFact struct {
	Name     string `key:"name"`
	Version  string `key:"version"`
	Arch     string `key:"arch"`
	Category string `key:"category"`
	Origin   string `key:"origin"`
	Source   string `key:"source"`
}

func (factsArgs) Fact() string { return "packages" }

// PackageFacts lists the installed packages of a host that uses apt.
func PackageFacts() *module.Module {
	return module.Define("ansible.builtin.package_facts", planFacts).OnlyReads().ReturnsFacts().Stoppable()
}

func planFacts(ctx context.Context, h *module.Host, a factsArgs) (module.Plan, error) {
	installed := func(program string) bool {
		_, err := h.LookPath(program)
		return err == nil
	}
	rivals := []string{"apk", "pacman", "pkg", "pkg_info", "qlist", "rpm"}
	other := func(name string) bool {
		if strings.EqualFold(name, "auto") {
			return a.Strategy == "all" && slices.ContainsFunc(rivals, installed)
		}
		return !strings.EqualFold(name, "apt")
	}
	if !installed("apt-get") || len(a.Managers) == 0 || slices.ContainsFunc(a.Managers, other) {
		return module.Plan{}, module.UsePython("a package manager other than apt")
	}
	db, err := readDatabase()
	if err != nil {
		return module.Plan{}, err
	}
	origins := db.origins(ctx, h)
	packages := map[string][]packageFact{}
	for name, p := range db.packages {
		if p.hasFiles() && p.state() != "config-files" {
			packages[name] = []packageFact{{name, p.version(), p.field("Architecture"), p.field("Section"), origins[name], "apt"}}
		}
	}
	return module.Plan{Result: module.Result{Facts: map[string]any{a.Fact(): packages}}}, nil
}

// origins says, for each package whose installed version a list still offers, who publishes that list.
func (db database) origins(ctx context.Context, h *module.Host) map[string]string {
	origins := map[string]string{}
	releases, _ := filepath.Glob(listsDir + "/*Release")
	for _, release := range releases {
		text, _ := os.ReadFile(release)
		origin := stanza(text).field("Origin")
		if origin == "" {
			continue
		}
		prefix := strings.TrimSuffix(strings.TrimSuffix(release, "Release"), "In")
		lists, _ := filepath.Glob(prefix + "*Packages*")
		for _, list := range lists {
			for offered := range stanzas(readList(ctx, h, list)) {
				if name := db.nameOf(offered); db.packages[name] != "" && db.packages[name].version() == offered.version() {
					origins[name] = cmp.Or(origins[name], origin)
				}
			}
		}
	}
	return origins
}

func readList(ctx context.Context, h *module.Host, path string) string {
	if strings.HasSuffix(path, "Packages") {
		text, _ := os.ReadFile(path)
		return string(text)
	}
	// apt may keep its lists compressed, in any of several formats.
	out, _ := h.Exec(ctx, "/usr/lib/apt/apt-helper", "cat-file", path)
	return out.Stdout
}
