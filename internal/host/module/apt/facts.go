package apt

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
)

// PackageFact is an installed package as package_facts reports it.
type PackageFact struct {
	Name     string `key:"name"`
	Version  string `key:"version"`
	Arch     string `key:"arch"`
	Category string `key:"category"`
	Origin   string `key:"origin"`
	Source   string `key:"source"`
}

// PackageFacts lists the installed packages, in no order.
func PackageFacts(ctx context.Context, h *module.Host) (facts []PackageFact, err error) {
	db, err := readDatabase()
	if err != nil {
		return nil, err
	}
	origins := db.origins(ctx, h)
	for name, p := range db.packages {
		if p.hasFiles() && p.state() != "config-files" {
			facts = append(facts, PackageFact{name, p.version(), p.field("Architecture"), p.field("Section"), origins[name], "apt"})
		}
	}
	return facts, nil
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
		var text strings.Builder
		_ = fileops.New(h).ReadInto(ctx, &text, path) // a list that cannot be read offers nothing
		return text.String()
	}
	// apt may keep its lists compressed, in any of several formats.
	out, _ := h.QueryInTurn(ctx, module.Command{Argv: []string{"/usr/lib/apt/apt-helper", "cat-file", path}})
	return out.Stdout
}
