package apt

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"strings"

	"muster/internal/host/module"
)

const (
	statusFile   = "/var/lib/dpkg/status"
	frontendLock = "/var/lib/dpkg/lock-frontend"
	extendedFile = "/var/lib/apt/extended_states"
	listsDir     = "/var/lib/apt/lists"
	updateStamp  = "/var/lib/apt/periodic/update-success-stamp"
)

// stanza is one paragraph of a Debian control file.
type stanza string

func stanzas(text string) iter.Seq[stanza] {
	return func(yield func(stanza) bool) {
		for paragraph := range strings.SplitSeq(text, "\n\n") {
			if paragraph = strings.TrimLeft(paragraph, "\n"); paragraph != "" && !yield(stanza(paragraph)) {
				return
			}
		}
	}
}

// field returns the first line of a field's value.
func (s stanza) field(name string) string {
	rest, ok := strings.CutPrefix(string(s), name+":")
	if !ok {
		_, rest, _ = strings.Cut(string(s), "\n"+name+":")
	}
	line, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(line)
}

func (s stanza) version() string { return s.field("Version") }

func (s stanza) state() string {
	status := s.field("Status")
	return status[strings.LastIndexByte(status, ' ')+1:]
}

func (s stanza) installed() bool { return s.state() == "installed" }

// hasFiles is also true of a package that was removed but not purged.
func (s stanza) hasFiles() bool { return s != "" && s.state() != "not-installed" }

// database is dpkg's record of packages, by the names that apt gives them: NAME, or NAME:ARCH for a foreign one.
type database struct {
	arch     string
	packages map[string]stanza
}

func readDatabase() (database, error) {
	text, err := os.ReadFile(statusFile)
	if errors.Is(err, fs.ErrNotExist) {
		return database{}, module.UsePython("a host without dpkg")
	}
	if err != nil {
		return database{}, fmt.Errorf("cannot read the list of installed packages: %w", err)
	}
	return parseDatabase(string(text)), nil
}

func parseDatabase(status string) database {
	// The host's own architecture is that of dpkg itself.
	_, own, _ := strings.Cut("\n"+status, "\nPackage: dpkg\n")
	db := database{arch: stanza(own).field("Architecture"), packages: map[string]stanza{}}
	for s := range stanzas(status) {
		db.packages[db.nameOf(s)] = s
	}
	return db
}

func (db database) nameOf(s stanza) string {
	return db.canonical(s.field("Package") + ":" + s.field("Architecture"))
}

func (db database) canonical(name string) string {
	if bare, arch, _ := strings.Cut(name, ":"); arch == db.arch || arch == "all" || arch == "" {
		return bare
	}
	return name
}

// find returns an empty stanza for a package that dpkg has never seen.
func (db database) find(name string) stanza { return db.packages[db.canonical(name)] }

// automatic returns the packages that apt may remove once nothing depends on them.
func (db database) automatic() map[string]bool {
	text, _ := os.ReadFile(extendedFile)
	names := map[string]bool{}
	for s := range stanzas(string(text)) {
		names[db.nameOf(s)] = s.field("Auto-Installed") == "1"
	}
	return names
}

// compareVersions orders two Debian versions, [EPOCH:]UPSTREAM[-REVISION], as the Debian policy does.
func compareVersions(a, b string) int {
	split := func(version string) (epoch, upstream, revision string) {
		if i := strings.IndexByte(version, ':'); i >= 0 {
			epoch, version = version[:i], version[i+1:]
		}
		if i := strings.LastIndexByte(version, '-'); i >= 0 {
			version, revision = version[:i], version[i+1:]
		}
		return epoch, version, revision
	}
	epochA, upstreamA, revisionA := split(a)
	epochB, upstreamB, revisionB := split(b)
	return cmp.Or(compareParts(epochA, epochB), compareParts(upstreamA, upstreamB), compareParts(revisionA, revisionB))
}

// compareParts alternates between runs of other characters and runs of digits.
func compareParts(a, b string) int {
	const digits = "0123456789"
	for a != "" || b != "" {
		if weightA, weightB := weight(a), weight(b); weightA != weightB {
			return cmp.Compare(weightA, weightB)
		} else if weightA != 0 {
			a, b = a[1:], b[1:]
			continue
		}
		restA, restB := strings.TrimLeft(a, digits), strings.TrimLeft(b, digits)
		numberA, numberB := strings.TrimLeft(a[:len(a)-len(restA)], "0"), strings.TrimLeft(b[:len(b)-len(restB)], "0")
		if order := cmp.Or(cmp.Compare(len(numberA), len(numberB)), cmp.Compare(numberA, numberB)); order != 0 {
			return order
		}
		a, b = restA, restB
	}
	return 0
}

// weight ranks text's first character: a tilde, then the end or a digit, then letters, then the rest.
func weight(text string) int {
	switch {
	case text == "" || text[0] >= '0' && text[0] <= '9':
		return 0
	case text[0] == '~':
		return -1
	case text[0]|0x20 >= 'a' && text[0]|0x20 <= 'z':
		return int(text[0])
	}
	return int(text[0]) + 256
}
