package value

import (
	"iter"
	"slices"
	"sync"
)

const (
	// plainItems is how many items a Packer keeps as they are.
	plainItems = 16
	// markSpacing is how many items a packed list rebuilds, at most, to reach one that it has passed before.
	markSpacing = 32
)

// Packer builds a long list of values that are much alike, such as the results of a loop. It keeps of each only
// how it differs from an earlier one, and the list rebuilds its items as they are read. The zero Packer is empty.
type Packer struct {
	plain []Value
	// The rest is in use once there are more than plainItems.
	patches patches
	latest  lanes
	count   int
	// spare is the lane that a value of a new shape takes.
	spare int
	// last was added repeats more times, which the patches need not say unless another value follows.
	last          Value
	lane, repeats int
}

// lanes hold the latest value of each shape, so that skipped results, say, do not come between those that are alike.
type lanes [4]Value

// Add appends a finished value, which must not change afterwards.
func (p *Packer) Add(v Value) {
	if p.count == 0 && len(p.plain) < plainItems {
		p.plain = append(p.plain, v)
		return
	}
	for _, earlier := range p.plain {
		p.pack(earlier)
	}
	p.plain = nil
	p.pack(v)
}

func (p *Packer) pack(v Value) {
	if p.count++; p.count > 1 && identical(p.last, v, MaxDepth) {
		p.repeats++
		return
	}
	for ; p.repeats > 0; p.repeats-- {
		p.patches.number(p.lane, patchSame)
	}
	lane := slices.IndexFunc(p.latest[:], func(latest Value) bool { return sameShape(latest, v) })
	if lane < 0 {
		lane, p.spare = p.spare, (p.spare+1)%len(p.latest)
	}
	p.patches.number(lane)
	p.patches.add(p.latest[lane], v, 0)
	p.latest[lane], p.last, p.lane = v, v, lane
}

func sameShape(a, b Value) bool {
	if a == nil || b == nil {
		return a == b
	}
	one, isDict := a.(*Dict)
	other, bothDicts := b.(*Dict)
	if isDict && bothDicts && one.isPlain() && other.isPlain() {
		return slices.EqualFunc(one.entries, other.entries, func(a, b entry) bool { return a.name == b.name })
	}
	return !isDict && a.TypeName() == b.TypeName() || isDict && bothDicts && one == other
}

// List returns the values that have been added so far. It keeps nothing else of the Packer alive.
func (p *Packer) List() *List {
	if p.count == 0 {
		return NewList(slices.Clip(p.plain)...)
	}
	return &List{packed: &packed{patches: patches{slices.Clone(p.patches.code), slices.Clone(p.patches.whole)}, count: p.count}}
}

// packed is the content of a list that a Packer has made. Any goroutine may read it.
type packed struct {
	patches patches
	count   int

	mu sync.Mutex
	// cursor is just after the item that was last asked for by its index, and marks are where it has been, at every markSpacing.
	cursor unpacker
	marks  []unpacker
	// jumps is set once an item has been asked for out of order. Until then there is no use for marks.
	jumps bool
}

// unpacker is a place in a packed list.
type unpacker struct {
	patches patches
	latest  lanes
	// last is the item before next.
	last Value
	next int
}

func (u *unpacker) read() Value {
	if u.next++; len(u.patches.code) > 0 {
		lane := u.patches.readNumber()
		u.last = u.patches.apply(u.latest[lane])
		u.latest[lane] = u.last
	}
	return u.last
}

func (p *packed) at(i int) Value {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.marks == nil {
		p.marks = []unpacker{{patches: p.patches}}
		p.cursor = p.marks[0]
	}
	p.jumps = p.jumps || i > 0 && p.cursor.next > i+1
	if mark := p.marks[min(i/markSpacing, len(p.marks)-1)]; p.cursor.next > i+1 || p.cursor.next < mark.next {
		p.cursor = mark
	}
	for p.cursor.next <= i {
		if p.cursor.read(); p.jumps && p.cursor.next == len(p.marks)*markSpacing {
			p.marks = append(p.marks, p.cursor)
		}
	}
	return p.cursor.last
}

// Reader returns a function that gives the next item at each call, of which there may be Len.
func (l *List) Reader() func() Value {
	if l != nil && l.packed != nil && l.lazy == nil {
		return (&unpacker{patches: l.packed.patches}).read
	}
	i := -1
	return func() Value {
		i++
		return l.At(i)
	}
}

// All yields the items in order. Unlike Items, it never holds all of a packed list at once.
func (l *List) All() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if l != nil && !l.isPlain() {
			for next, left := l.Reader(), l.Len(); left > 0 && yield(next()); left-- {
			}
			return
		}
		slices.Values(l.Items())(yield)
	}
}

// Map returns the list itself unless change alters an item. The copy of a packed list is packed.
func (l *List) Map(change func(Value) (Value, bool)) (out *List, changed bool) {
	var items []Value
	var packer Packer
	add := func(item Value) {
		if l.packed != nil {
			packer.Add(item)
		} else {
			items = append(items, item)
		}
	}
	done := 0
	for item := range l.All() {
		item, altered := change(item)
		if altered && !changed {
			changed = true
			for next := l.Reader(); done > 0; done-- {
				add(next())
			}
		}
		if done++; changed {
			add(item)
		}
	}
	switch {
	case !changed:
		return l, false
	case l.packed != nil:
		return packer.List(), true
	}
	return NewList(items...), true
}

// Stored returns the values that a list keeps in memory, and how many bytes it keeps besides.
// Unless it is packed, those are its items.
func (l *List) Stored() (values []Value, bytes int) {
	if l == nil || l.packed == nil {
		return l.Items(), 0
	}
	return l.packed.patches.whole, len(l.packed.patches.code)
}
