package check

import (
	"muster/internal/artifact/store"
	"muster/internal/lockfile"
	"muster/internal/preflight"
)

// Listed returns the form in which a want goes into a lock file.
func Listed(w *preflight.Want, mask func(string) string) store.Ref {
	if w.HasPrivateQuery() {
		return lockfile.Hide(w.Ref)
	}
	return lockfile.Listed(w.Ref, mask)
}

// Entries returns the lines of a lock file for the wants that were found with Options.Locking.
func Entries(wants []*preflight.Want, mask func(string) string) (entries []lockfile.Entry) {
	for _, w := range wants {
		if w.Outcome.Verdict == preflight.Found && !w.Unlockable {
			insecure := w.Image != nil && w.Image.Access.Insecure || w.File != nil && !w.File.ValidateCerts
			entries = append(entries, lockfile.Entry{Ref: Listed(w, mask), Digest: w.Outcome.Digest, Insecure: insecure})
		}
	}
	return entries
}
