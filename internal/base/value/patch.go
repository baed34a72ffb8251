package value

import (
	"encoding/binary"
	"math"
	"slices"
)

// patches say how each of a series of values follows from an earlier one, its base. Applying one gives the value back exactly,
// with its marks and positions, and shares with the base all that they have in common.
type patches struct {
	code []byte
	// whole are the values that the code does not spell out, in the order of their use.
	whole []Value
}

// A patch starts with one of these.
const (
	patchSame = iota
	patchWhole
	patchInt
	// A text, a list and a dict give the lengths of the head and the tail that they share with the base, and then what is between.
	patchText
	patchTextOfSameOrigin
	patchList
	patchDict
)

// longestNewText is the most that a patch spells out of a text that is mostly new.
const longestNewText = 256

func (p *patches) number(numbers ...int) {
	for _, n := range numbers {
		p.code = binary.AppendUvarint(p.code, uint64(n))
	}
}

func (p *patches) readNumber() int {
	n, size := binary.Uvarint(p.code)
	p.code = p.code[size:]
	return int(n)
}

func (p *patches) add(base, v Value, depth int) {
	if identical(base, v, depth) {
		p.number(patchSame)
	} else if depth > MaxDepth || !p.addChange(base, v, depth) {
		p.number(patchWhole)
		p.whole = append(p.whole, v)
	}
}

// addChange reports false, and adds nothing, for a value that is to be kept whole.
func (p *patches) addChange(base, v Value, depth int) bool {
	switch v := v.(type) {
	case Int:
		p.code = binary.AppendVarint(append(p.code, patchInt), int64(v))
		return true
	case Str:
		old, _ := base.(Str)
		return p.addText(old, v)
	case *List:
		if old, _ := base.(*List); old.isLike(v) {
			p.addList(old.items, v.items, depth+1)
			return true
		}
	case *Dict:
		if old, _ := base.(*Dict); old.isLike(v) {
			p.addDict(old, v.entries, depth+1)
			return true
		}
	}
	return false
}

func (p *patches) addText(old, s Str) bool {
	kind := patchText
	if s.origin != nil {
		if kind = patchTextOfSameOrigin; s.origin != old.origin {
			return false
		}
	}
	head, tail := sharedEnds(len(old.S), len(s.S), func(i, j int) bool { return old.S[i] == s.S[j] })
	between := s.S[head : len(s.S)-tail]
	if len(between) > max(longestNewText, len(s.S)/2) {
		return false
	}
	p.number(kind, head, tail, len(between), int(s.Marks))
	p.code = append(p.code, between...)
	return true
}

func (p *patches) addList(old, items []Value, depth int) {
	head, tail := sharedEnds(len(old), len(items), func(i, j int) bool { return identical(old[i], items[j], depth) })
	p.number(patchList, head, tail, len(items)-head-tail)
	for i := head; i < len(items)-tail; i++ {
		p.add(itemAt(old, i), items[i], depth)
	}
}

func (p *patches) addDict(old *Dict, entries []entry, depth int) {
	head, tail := sharedEnds(len(old.entries), len(entries), func(i, j int) bool { return old.entries[i].is(entries[j], depth) })
	p.number(patchDict, head, tail, len(entries)-head-tail)
	for _, e := range entries[head : len(entries)-tail] {
		place := old.find(e.name)
		p.number(place + 1)
		was := itemAt(old.entries, place)
		p.add(was.key, e.key, depth)
		p.add(was.value, e.value, depth)
	}
}

// sharedEnds counts the elements with which an old and a new sequence start alike, and those of the rest with which they end alike.
func sharedEnds(oldLen, newLen int, same func(i, j int) bool) (head, tail int) {
	most := min(oldLen, newLen)
	for head < most && same(head, head) {
		head++
	}
	for head+tail < most && same(oldLen-1-tail, newLen-1-tail) {
		tail++
	}
	return head, tail
}

func itemAt[T any](items []T, i int) (item T) {
	if i >= 0 && i < len(items) {
		return items[i]
	}
	return item
}

// apply takes the next patch.
func (p *patches) apply(base Value) Value {
	switch kind := p.readNumber(); kind {
	case patchSame:
		return base
	case patchWhole:
		v := p.whole[0]
		p.whole = p.whole[1:]
		return v
	case patchInt:
		n, size := binary.Varint(p.code)
		p.code = p.code[size:]
		return Int(n)
	case patchList:
		old := base.(*List)
		items := splice(p, old.items, func(i int) Value { return p.apply(itemAt(old.items, i)) })
		return &List{items: items, Pos: old.Pos, Tuple: old.Tuple, Record: old.Record}
	case patchDict:
		return p.applyToDict(base.(*Dict))
	default:
		s, _ := base.(Str)
		head, tail, size := p.readNumber(), p.readNumber(), p.readNumber()
		s.Marks = Marks(p.readNumber())
		s.S, p.code = s.S[:head]+string(p.code[:size])+s.S[len(s.S)-tail:], p.code[size:]
		if kind == patchText {
			s.origin = nil
		}
		return s
	}
}

func (p *patches) applyToDict(old *Dict) *Dict {
	d := &Dict{Pos: old.Pos}
	d.entries = splice(p, old.entries, func(int) entry {
		was := itemAt(old.entries, p.readNumber()-1)
		key := p.apply(was.key)
		return entry{keyOf(key), key, p.apply(was.value)}
	})
	if len(d.entries) > linearSearchLimit {
		d.reindex()
	}
	return d
}

// splice returns old with the elements between its shared ends replaced.
func splice[T any](p *patches, old []T, element func(i int) T) []T {
	head, tail, between := p.readNumber(), p.readNumber(), p.readNumber()
	out := append(make([]T, 0, head+between+tail), old[:head]...)
	for i := range between {
		out = append(out, element(head+i))
	}
	return append(out, old[len(old)-tail:]...)
}

// identical reports whether nothing but their addresses tells two values apart. In doubt it reports false.
func identical(a, b Value, depth int) bool {
	switch a := a.(type) {
	case nil, NoneType, OmitType, Bool, Int, Str, BigInt, Time, Vaulted, *Undefined:
		return a == b
	case Float:
		b, ok := b.(Float)
		return ok && math.Float64bits(float64(a)) == math.Float64bits(float64(b))
	case Unknown:
		b, ok := b.(Unknown)
		return ok && a.Task == b.Task && a.Pos == b.Pos && identical(a.Part, b.Part, depth+1)
	case *List:
		b, ok := b.(*List)
		return ok && (a == b || depth < MaxDepth && a.isLike(b) &&
			slices.EqualFunc(a.items, b.items, func(a, b Value) bool { return identical(a, b, depth+1) }))
	case *Dict:
		b, ok := b.(*Dict)
		return ok && (a == b || depth < MaxDepth && a.isLike(b) &&
			slices.EqualFunc(a.entries, b.entries, func(a, b entry) bool { return a.is(b, depth+1) }))
	}
	return false
}

func (e entry) is(other entry, depth int) bool {
	return identical(e.key, other.key, depth) && identical(e.value, other.value, depth)
}

func (l *List) isPlain() bool { return l != nil && l.lazy == nil && l.packed == nil }
func (d *Dict) isPlain() bool { return d != nil && d.lazy == nil && d.source == nil }

// isLike reports whether both hold their elements themselves, and differ in nothing else.
func (l *List) isLike(other *List) bool {
	return l.isPlain() && other.isPlain() && l.Pos == other.Pos && l.Tuple == other.Tuple && l.Record == other.Record
}

func (d *Dict) isLike(other *Dict) bool { return d.isPlain() && other.isPlain() && d.Pos == other.Pos }
