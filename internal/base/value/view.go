package value

import (
	"iter"
	"strings"
)

// Resolver turns a raw value into the one that an expression sees. It reports a failure as an *Undefined.
type Resolver interface {
	ResolveLazily(raw Value) Value
}

// View returns a private, lazy copy of a list or dict in constant time: each element goes through
// the resolver when it is read, and changing the view leaves raw alone. Other values are returned as they are.
// A view belongs to one goroutine, and may itself be viewed.
func View(raw Value, resolver Resolver) Value {
	switch raw := raw.(type) {
	case *List:
		view := &struct {
			List
			laziness
		}{*raw, laziness{resolver: resolver, under: raw.lazy}}
		view.lazy = &view.laziness
		return &view.List
	case *Dict:
		view := &struct {
			Dict
			laziness
		}{*raw, laziness{resolver: resolver, under: raw.lazy}}
		view.lazy = &view.laziness
		return &view.Dict
	}
	return raw
}

// IsLazy reports whether v is a list or dict whose elements are still read on demand.
func IsLazy(v Value) bool {
	switch v := v.(type) {
	case *List:
		return v.lazy != nil
	case *Dict:
		return v.lazy != nil || v.source != nil
	}
	return false
}

// Peek returns item i as it is stored, which in a view is before it is evaluated.
func (l *List) Peek(i int) Value {
	if l.packed != nil {
		return l.packed.at(i)
	}
	return l.items[i]
}

// Peek returns what is stored under a key, which in a view is before it is evaluated, or nil.
func (d *Dict) Peek(key Value) Value {
	stored := Dict{entries: d.entries, index: d.index, source: d.source}
	v, _ := stored.GetKey(key)
	return v
}

// Source returns the mapping that a dict reads from, or nil.
func (d *Dict) Source() Mapping { return d.source }

// Slice returns the items from start up to stop, without evaluating any.
func (l *List) Slice(start, stop int) *List {
	out := &List{Tuple: l.Tuple}
	if l.packed == nil {
		out.items = l.items[start:stop:stop]
	} else {
		for i := start; i < stop; i++ {
			out.items = append(out.items, l.packed.at(i))
		}
	}
	if l.lazy != nil {
		out.lazy = &laziness{under: l.lazy, offset: start}
	}
	return out
}

// Evaluated yields, in no particular order, the elements of a list or dict that are at hand without evaluation.
func Evaluated(container Value) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		var items []Value
		var entries []entry
		var lazy *laziness
		switch c := container.(type) {
		case *List:
			if lazy = c.lazy; lazy == nil {
				items = c.Items()
			}
		case *Dict:
			entries, lazy = c.entries, c.lazy
		}
		if lazy != nil {
			items, entries = lazy.remembered, nil
		}
		for _, item := range items {
			if !yield(item) {
				return
			}
		}
		for i := range entries {
			if !yield(entries[i].value) {
				return
			}
		}
	}
}

type laziness struct {
	// resolver is nil in a slice, which only passes on what is under it.
	resolver Resolver
	// under is the laziness of the view that this one was made from, where indexes are greater by offset.
	under  *laziness
	offset int
	// Containers and templates are remembered, so that a change made to a nested list lasts
	// and a template runs once.
	remembered []Value
	byIndex    map[int]int
	byName     map[string]int
}

func (z *laziness) read(i int, raw Value) Value {
	if z.under != nil {
		raw = z.under.read(i+z.offset, raw)
	}
	return remember(z, &z.byIndex, i, raw)
}

func (z *laziness) readName(name string, raw Value) Value {
	if z.under != nil {
		raw = z.under.readName(name, raw)
	}
	return remember(z, &z.byName, name, raw)
}

func remember[K comparable](z *laziness, places *map[K]int, key K, raw Value) Value {
	switch s := raw.(type) {
	case NoneType, Bool, Int, Float:
		return raw
	case Str:
		if z.resolver != nil && (!s.Marks.Has(Trusted) || !strings.Contains(s.S, "{")) {
			return z.resolver.ResolveLazily(raw)
		}
	}
	if place, ok := (*places)[key]; ok {
		return z.remembered[place]
	}
	if z.resolver != nil {
		raw = z.resolver.ResolveLazily(raw)
	}
	if *places == nil {
		*places = map[K]int{}
	}
	(*places)[key] = len(z.remembered)
	z.remembered = append(z.remembered, raw)
	return raw
}
