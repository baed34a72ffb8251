package rpm

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
)

// Database asks rpm what is installed, and keeps the answer until one of rpm's files changes.
// Going through rpm serves each format that its database has had: Berkeley DB, ndb and SQLite.
type Database struct {
	mu                  sync.Mutex
	root, folder, stamp string
	packages            []Package
}

// Installed lists the packages below root, which is "/" for the host's own. The caller must not change them.
func (d *Database) Installed(ctx context.Context, h *module.Host, root string) ([]Package, error) {
	if h.Ahead() {
		return d.remembered(h, root)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	err := d.refresh(ctx, h, root)
	return d.packages, err
}

// remembered serves a call made ahead, which cannot run rpm: even a query writes to the database's folder.
func (d *Database) remembered(h *module.Host, root string) ([]Package, error) {
	if d.mu.TryLock() {
		defer d.mu.Unlock()
		if d.root == root && d.stamp != "" && d.stamp == stampOf(d.folder) && !fileops.IsLocked(d.lockFile()) {
			return d.packages, nil
		}
	}
	return nil, h.NotAhead("runs rpm")
}

func (d *Database) lockFile() string { return filepath.Join(d.folder, ".rpm.lock") }

// refresh has one run of rpm say where the database is and what it holds. The stamp has to be taken before that,
// so the first is of the usual folder, and counts only if that turns out to be right.
func (d *Database) refresh(ctx context.Context, h *module.Host, root string) error {
	if d.root != root {
		d.root, d.folder, d.stamp = root, realFolder(root, "/var/lib/rpm"), ""
	}
	stamp := stampOf(d.folder)
	if stamp != "" && stamp == d.stamp {
		return nil
	}
	d.stamp, d.packages = "", nil
	text, err := query(ctx, h, queryFormat, "--root", root, "--eval", "%{_dbpath}", "--all")
	if err != nil {
		return err
	}
	path, rows, _ := strings.Cut(text, "\n")
	if folder := realFolder(root, path); folder == d.folder {
		d.stamp = stamp
	} else {
		d.folder = folder
	}
	d.packages = parseRows(rows)
	return nil
}

func realFolder(root, path string) string { return fileops.Realpath(filepath.Join(root, path)) }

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
	text, err := query(ctx, h, queryFormat, selection...)
	return parseRows(text), err
}

func query(ctx context.Context, h *module.Host, format string, selection ...string) (string, error) {
	if err := h.NotAhead("runs rpm"); err != nil {
		return "", err
	}
	program, err := h.LookPath("rpm")
	if err != nil {
		return "", err
	}
	argv := append([]string{program, "--query", "--nodigest", "--nosignature", "--queryformat", format}, selection...)
	out, err := h.MustRun(ctx, module.Command{Argv: argv, Env: []string{"LC_ALL=C"}, Query: true})
	if err != nil {
		return "", err
	}
	// Asked for all packages, rpm ends well even if it could read none.
	if strings.Contains(out.Stderr, "error: cannot open Packages") {
		return "", module.Failf("%s", strings.TrimSpace(out.Stderr))
	}
	return out.Stdout, nil
}

// Needs returns the names of the capabilities that the installed packages require or recommend, by the package's name.
// Of a rich dependency it has every name.
func Needs(ctx context.Context, h *module.Host, root string) (map[string][]string, error) {
	text, err := query(ctx, h, `%{NAME}[ %{REQUIRENAME}][ %{RECOMMENDNAME}]\n`, "--root", root, "--all")
	needs := map[string][]string{}
	for line := range strings.Lines(text) {
		name, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		for word := range strings.FieldsSeq(rest) {
			word = strings.TrimLeft(word, "(")
			for strings.Count(word, ")") > strings.Count(word, "(") && strings.HasSuffix(word, ")") {
				word = word[:len(word)-1]
			}
			if word != "" {
				needs[name] = append(needs[name], word)
			}
		}
	}
	return needs, err
}

func parseRows(text string) (packages []Package) {
	for line := range strings.Lines(text) {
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
	return packages
}
