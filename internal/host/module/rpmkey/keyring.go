package rpmkey

import (
	"context"
	"slices"
	"strings"
	"sync"

	"muster/internal/host/module"
	"muster/internal/host/module/rpm"
)

// keyPackage is the name under which rpm's database holds every key.
const keyPackage = "gpg-pubkey"

// entry is a key that rpm trusts, or one of its subkeys.
type entry struct {
	key
	// version is that of the key's package: the end of its ID, or since rpm 6 its fingerprint.
	version string
}

// keyring reads the keys in rpm's database, again only when that has changed.
type keyring struct {
	database *rpm.Database

	mu sync.Mutex
	// readFor points into the database's list of packages, which is a new one after any change.
	readFor *rpm.Package
	entries []entry
}

func (r *keyring) find(ctx context.Context, h *module.Host, name string) ([]entry, error) {
	packages, err := r.database.Installed(ctx, h, "/")
	if err != nil || !slices.ContainsFunc(packages, func(p rpm.Package) bool { return p.Name == keyPackage }) {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.readFor != &packages[0] {
		listing, err := run(ctx, h, "rpm", "--query", "--queryformat", `%{VERSION}\n%{DESCRIPTION}\f`, keyPackage)
		if err != nil {
			return nil, err
		}
		r.readFor, r.entries = &packages[0], nil
		for record := range strings.SplitSeq(listing, "\f") {
			version, armored, _ := strings.Cut(record, "\n")
			for _, k := range keysIn(armored) {
				r.entries = append(r.entries, entry{k, version})
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(r.entries), func(e entry) bool { return !e.isCalled(name) }), nil
}

func (e entry) remove(ctx context.Context, h *module.Host) (err error) {
	if strings.EqualFold(e.version, e.fingerprint) {
		_, err = run(ctx, h, "rpmkeys", "--delete", e.version)
	} else {
		_, err = run(ctx, h, "rpm", "--erase", "--allmatches", keyPackage+"-"+e.version)
	}
	return err
}

// run fails with the program's own words.
func run(ctx context.Context, h *module.Host, name string, args ...string) (stdout string, err error) {
	program, err := h.LookPath(name)
	if err != nil {
		return "", err
	}
	start := h.Run
	if args[0] == "--query" {
		start = h.QueryInTurn
	}
	out, err := start(ctx, module.Command{Argv: append([]string{program}, args...)})
	if err == nil && out.RC != 0 {
		err = module.Failf("%s", out.Stderr)
	}
	return out.Stdout, err
}
