package rpm

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"muster/internal/host/module"
)

// Database asks rpm what is installed, and keeps the answer until one of rpm's files changes.
// Going through rpm serves each format that its database has had: Berkeley DB, ndb and SQLite.
type Database struct {
	mu            sync.Mutex
	program, root string
	folder, stamp string
	packages      []Package
}

// Installed lists the packages below root, which is "/" for the host's own. The caller must not change them.
func (d *Database) Installed(ctx context.Context, h *module.Host, root string) ([]Package, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.locate(ctx, h, root); err != nil {
		return nil, err
	}
	stamp := stampOf(d.folder)
	if stamp != "" && stamp == d.stamp {
		return d.packages, nil
	}
	packages, err := Query(ctx, h, "--root", root, "--all")
	if err == nil {
		d.stamp, d.packages = stamp, packages
	}
	return packages, err
}

func (d *Database) locate(ctx context.Context, h *module.Host, root string) error {
	program, err := h.LookPath("rpm")
	if err != nil || d.program == program && d.root == root {
		return err
	}
	out, err := h.MustRun(ctx, module.Command{Argv: []string{program, "--eval", "%{_dbpath}"}})
	if err == nil {
		d.program, d.root, d.folder, d.stamp = program, root, filepath.Join(root, strings.TrimSpace(out.Stdout)), ""
	}
	return err
}

// stampOf describes the files that hold the packages. A query touches the others, and makes an empty write-ahead log.
func stampOf(folder string) string {
	var stamp string
	for _, name := range []string{"rpmdb.sqlite", "rpmdb.sqlite-wal", "Packages", "Packages.db"} {
		if info, err := os.Stat(filepath.Join(folder, name)); err == nil && info.Size() > 0 {
			stamp += fmt.Sprintln(name, info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp
}

const queryFormat = `%{NAME}\t%|EPOCH?{%{EPOCH}}|\t%{VERSION}\t%{RELEASE}\t%|ARCH?{%{ARCH}}|[\t%{PROVIDENEVRS}]\n`

// Query returns the packages that these arguments of `rpm --query` select. When rpm fails, so does it.
func Query(ctx context.Context, h *module.Host, selection ...string) ([]Package, error) {
	program, err := h.LookPath("rpm")
	if err != nil {
		return nil, err
	}
	argv := append([]string{program, "--query", "--nodigest", "--nosignature", "--queryformat", queryFormat}, selection...)
	out, err := h.MustRun(ctx, module.Command{Argv: argv, Env: []string{"LC_ALL=C"}})
	if err != nil {
		return nil, err
	}
	// Asked for all packages, rpm ends well even if it could read none.
	if strings.Contains(out.Stderr, "error: cannot open Packages") {
		return nil, module.Failf("%s", strings.TrimSpace(out.Stderr))
	}
	var packages []Package
	for line := range strings.Lines(out.Stdout) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if len(fields) < 5 {
			continue
		}
		p := Package{Name: fields[0], EVR: EVR{fields[1], fields[2], fields[3]}, Arch: fields[4]}
		for _, text := range fields[5:] {
			name, versions, _ := strings.Cut(text, " ")
			operator, version, _ := strings.Cut(versions, " ")
			p.Provides = append(p.Provides, Capability{name, operator, ParseEVR(version)})
		}
		packages = append(packages, p)
	}
	return packages, nil
}
