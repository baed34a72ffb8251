package filter

import (
	"cmp"
	"slices"

	"muster/internal/base/value"
)

// intSet lays integers out as CPython's hash table does. Ansible's set filters return that order, which for
// integers is the same on every run, so a list of ports keeps the order it has in files that Ansible wrote.
type intSet struct {
	// A slot is nil when it was never used, and None once its member has been removed.
	slots []value.Value
	// size counts the slots that are not nil.
	size int
}

const (
	smallestTable = 8
	linearProbes  = 9
)

func newIntSet() *intSet { return &intSet{slots: make([]value.Value, smallestTable)} }

// intSetOf returns nil unless every value is an integer that is its own hash.
func intSetOf(values []value.Value) *intSet {
	s := newIntSet()
	for _, v := range values {
		if n, ok := v.(value.Int); !ok || n < 0 || n >= 1<<60 {
			return nil
		}
		s.add(v)
	}
	return s
}

// slot returns where v is, or where it belongs.
func (s *intSet) slot(v value.Value) *value.Value {
	var vacated *value.Value
	perturb, mask := int(v.(value.Int)), len(s.slots)-1
	for i := perturb & mask; ; i = (i*5 + 1 + perturb) & mask {
		last := i
		if i+linearProbes <= mask {
			last += linearProbes
		}
		for j := i; j <= last; j++ {
			switch s.slots[j] {
			case v:
				return &s.slots[j]
			case nil:
				return cmp.Or(vacated, &s.slots[j])
			case value.None:
				vacated = &s.slots[j]
			}
		}
		perturb >>= 5
	}
}

func (s *intSet) has(v value.Value) bool { return *s.slot(v) == v }

func (s *intSet) crowded(size int) bool { return size*5 >= (len(s.slots)-1)*3 }

func (s *intSet) add(v value.Value) {
	slot := s.slot(v)
	if *slot == nil {
		s.size++
	}
	if *slot = v; s.crowded(s.size) {
		s.resize(len(s.members()) * 4)
	}
}

func (s *intSet) resize(above int) {
	members, size := s.members(), smallestTable
	for size <= above {
		size *= 2
	}
	s.slots, s.size = make([]value.Value, size), len(members)
	for _, v := range members {
		*s.slot(v) = v
	}
}

func (s *intSet) members() []value.Value {
	return slices.DeleteFunc(slices.Clone(s.slots), value.IsNone)
}

func (s *intSet) update(other *intSet) *intSet {
	if s.crowded(s.size + other.size) {
		s.resize((s.size + other.size) * 2)
	}
	if s.size == 0 && len(s.slots) == len(other.slots) {
		s.slots, s.size = slices.Clone(other.slots), other.size
	}
	for _, v := range other.members() {
		s.add(v)
	}
	return s
}

func (s *intSet) union(other *intSet) []value.Value {
	return newIntSet().update(s).update(other).members()
}

func (s *intSet) intersection(other *intSet) []value.Value {
	if other.size > s.size {
		s, other = other, s
	}
	return intSetOf(slices.DeleteFunc(other.members(), func(v value.Value) bool { return !s.has(v) })).members()
}

func (s *intSet) difference(other *intSet) []value.Value {
	if s.size/4 > other.size {
		return slices.DeleteFunc(newIntSet().update(s).members(), other.has)
	}
	return intSetOf(slices.DeleteFunc(s.members(), other.has)).members()
}

func (s *intSet) symmetricDifference(other *intSet) []value.Value {
	all := newIntSet().update(other)
	for _, v := range s.members() {
		if all.has(v) {
			*all.slot(v) = value.None
		} else {
			all.add(v)
		}
	}
	return all.members()
}
