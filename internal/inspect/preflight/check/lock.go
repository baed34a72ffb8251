package check

import (
	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/store"
	"muster/internal/inspect/preflight"
)

// Listed returns the form in which a want goes into a lock file.
func Listed(w *preflight.Want, mask func(string) string) store.Ref {
	if w.Private() {
		return w.Hidden()
	}
	return lockfile.Listed(w.Ref, w.Secrets.After(mask))
}

// refuseAmbiguous fails the wants of a reference that has come to two digests, since a lock file has one line for it.
func refuseAmbiguous(wants []*preflight.Want) {
	digests, ambiguous := map[store.Ref]string{}, map[store.Ref]bool{}
	for _, w := range wants {
		if digest := w.Outcome.Digest; digest != "" && !w.Unlockable {
			ambiguous[w.Ref] = ambiguous[w.Ref] || digests[w.Ref] != "" && digests[w.Ref] != digest
			digests[w.Ref] = digest
		}
	}
	for _, w := range wants {
		if ambiguous[w.Ref] && w.Outcome.Verdict == preflight.Found {
			w.Outcome = preflight.Outcome{
				Verdict: preflight.Unverified, Reason: "ambiguous",
				Detail: "its content differs between logins, headers or routes, and a lock file can hold it to only one; give each its own address",
			}
		}
	}
}

// Entries returns the lines of a lock file for the wants that were found with Options.Locking.
func Entries(wants []*preflight.Want, mask func(string) string) (entries []lockfile.Entry) {
	for _, w := range wants {
		for _, e := range w.Outcome.Entries {
			part := *w
			part.Ref = e.Ref
			entries = append(entries, lockfile.Entry{Ref: Listed(&part, mask), Digest: e.Digest, About: e.About, Insecure: w.RepoClient.Insecure})
		}
		if w.Outcome.Verdict == preflight.Found && !w.Unlockable && w.Outcome.Entries == nil {
			insecure := w.Image != nil && w.Image.Access.Insecure || w.File != nil && !w.File.ValidateCerts
			entries = append(entries, lockfile.Entry{Ref: Listed(w, mask), Digest: w.Outcome.Digest, Insecure: insecure})
		}
	}
	return entries
}
