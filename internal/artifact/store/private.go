package store

import (
	"crypto/rand"
	"slices"
	"strings"

	"muster/internal/base/credential"
	"muster/internal/base/folder"
	"muster/internal/base/keyfile"
	"muster/internal/host/module/depot"
)

const (
	// keyName holds the key of Seal. Without it, the index cannot confirm a guess at a password.
	keyName = "seal.key"
)

// Hidden returns the form in which lock files and bundles list a reference that holds a secret.
func (r Ref) Hidden() Ref {
	if !r.IsHidden() {
		r.Reference = depot.Hidden(r.Reference)
	}
	return r
}

// IsHidden reports whether a reference came from Hidden, so that nothing can be fetched by it.
func (r Ref) IsHidden() bool { return strings.HasPrefix(r.Reference, depot.HiddenPrefix) }

// Seal returns what tells one text from every other in this store, and says nothing about it.
func (s *Store) Seal(text string) string { return s.key.Sum(text) }

// Source returns an Entry's Source. The route counts, since a name may mean another server behind another host.
func (s *Store) Source(route, target string) string { return s.Seal(route + "\x00" + target) }

// loadKey makes the key if there is none. Whatever a lost key had sealed is fetched again.
func (s *Store) loadKey() (err error) {
	s.key, err = keyfile.Load(s.top, keyName, keyfile.Key(rand.Text()))
	return s.writeError(err)
}

// concealed returns an entry as the index lists it. Any query goes, since a token may have any name.
func (s *Store) concealed(e Entry) Entry {
	address, _, _ := strings.Cut(e.Reference, "?")
	shown := credential.MaskText(address)
	if e.Private {
		shown = credential.Mask
	}
	if e.Sealed = ""; shown != e.Reference {
		e.Reference, e.Sealed = shown, s.Seal(e.Hidden().Reference)
	}
	return e
}

// Conceal takes a reference that has turned out to be private out of the entries that spell it out.
func (s *Store) Conceal(ref Ref) error {
	if s.common != nil {
		if err := s.common.Conceal(ref); err != nil {
			return err
		}
	}
	keys := s.keys(ref)
	exposed := func(e Entry) bool { return e.Reference != credential.Mask && slices.Contains(keys[:], e.key()) }
	if listed, err := s.entriesOf(keys); err != nil || s.archive != nil || !slices.ContainsFunc(listed, exposed) {
		return err
	}
	return s.changeIndex(func(ix *index) {
		// A team has the key, and so could test guesses at what is sealed.
		if s.top.Kind == folder.Team {
			ix.entries = slices.DeleteFunc(ix.entries, exposed)
		}
		for i, e := range ix.entries {
			if exposed(e) {
				e.Ref, e.Private = ref, true
				ix.entries[i] = s.concealed(e)
			}
		}
	})
}
