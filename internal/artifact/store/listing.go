package store

import (
	"slices"
)

// listing is an index in memory, in which a reference is found without a search.
type listing struct {
	// An entry that a later one has replaced is blank.
	index
	// places has the positions of the entries, by their keys.
	places map[Ref][]int
}

// key is what a listed entry is found by: its seal, or else the hidden form of its reference.
func (e Entry) key() Ref {
	if e.Sealed != "" {
		return Ref{e.Kind, e.Sealed, e.Platform}
	}
	return e.Hidden()
}

// keys returns the keys that the entries of a reference can have. It may be in its hidden form.
func (s *Store) keys(ref Ref) [2]Ref {
	hidden := ref.Hidden()
	return [2]Ref{hidden, {ref.Kind, s.Seal(hidden.Reference), ref.Platform}}
}

func (e Entry) sameAnswer(other Entry) bool {
	return e.Digest == other.Digest && e.Asker == other.Asker
}

func newListing(ix index) listing {
	l := listing{index: ix, places: make(map[Ref][]int, len(ix.entries))}
	for i, e := range ix.entries {
		key := e.key()
		l.places[key] = append(l.places[key], i)
	}
	return l
}

// add makes an entry the newest, in place of any that says the same.
func (l *listing) add(e Entry) {
	key := e.key()
	kept := slices.DeleteFunc(l.places[key], func(i int) bool {
		replaced := e.sameAnswer(l.entries[i])
		if replaced {
			l.entries[i] = Entry{}
		}
		return replaced
	})
	l.places[key], l.entries = append(kept, len(l.entries)), append(l.entries, e)
}

// under returns the entries with any of the keys, newest first.
func (l *listing) under(keys [2]Ref) (entries []Entry) {
	places := slices.Concat(l.places[keys[0]], l.places[keys[1]])
	slices.Sort(places)
	for _, i := range slices.Backward(places) {
		entries = append(entries, l.entries[i])
	}
	return entries
}

// consult calls look with what the store lists at this moment.
func (s *Store) consult(look func(*listing)) error {
	s.listMu.Lock()
	defer s.listMu.Unlock()
	if s.archive == nil {
		if err := s.refresh(); err != nil {
			return err
		}
	}
	look(&s.listed)
	return nil
}

// readIndex returns a copy of all that the store lists.
func (s *Store) readIndex() (ix index, err error) {
	err = s.consult(func(l *listing) {
		ix.format, ix.entries = l.format, slices.DeleteFunc(slices.Clone(l.entries), func(e Entry) bool { return e.Digest == "" })
	})
	return ix, err
}

// entriesOf returns this part's entries for a reference, newest first.
func (s *Store) entriesOf(keys [2]Ref) (entries []Entry, err error) {
	err = s.consult(func(l *listing) { entries = l.under(keys) })
	return entries, err
}

// Entries returns what the store lists, newest first, and this user's before other users'.
func (s *Store) Entries() ([]Entry, error) {
	return s.inBothParts(func(part *Store) ([]Entry, error) {
		ix, err := part.readIndex()
		slices.Reverse(ix.entries)
		return ix.entries, err
	})
}

func (s *Store) inBothParts(list func(*Store) ([]Entry, error)) ([]Entry, error) {
	own, err := list(s)
	if err != nil || s.common == nil {
		return own, err
	}
	others, err := list(s.common)
	for i := range others {
		others[i].Hearsay = true
	}
	return joined(own, others), err
}

// Find returns the newest entry for a reference that is wanted. The reference may be in its hidden form.
func (s *Store) Find(ref Ref, wanted func(Entry) bool) (Entry, bool, error) {
	keys := s.keys(ref)
	entries, err := s.inBothParts(func(part *Store) ([]Entry, error) { return part.entriesOf(keys) })
	for _, e := range entries {
		if wanted(e) {
			e.Ref, e.Sealed = ref, ""
			return e, true, err
		}
	}
	return Entry{}, false, err
}

// HasSum reports whether any entry is listed with a checksum.
func (s *Store) HasSum(algorithm, hex string) (found bool) {
	// An index that cannot be read lists none.
	_ = s.consult(func(l *listing) {
		for i := 0; i < len(l.entries) && !found; i++ {
			found = l.entries[i].Sums[algorithm] == hex
		}
	})
	return found || s.common != nil && s.common.HasSum(algorithm, hex)
}
