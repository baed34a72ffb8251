package value

// Resolver turns a raw value into the one that an expression sees. It reports a failure as an *Undefined.
type Resolver interface {
	ResolveLazily(raw Value) Value
}

// View returns a private, lazy copy of a raw list or dict in constant time: each element goes through
// the resolver when it is read, and changing the view leaves raw alone. Other values are returned as they are.
// A view belongs to one goroutine.
func View(raw Value, resolver Resolver) Value {
	switch raw := raw.(type) {
	case *List:
		return &List{items: raw.rawItems(), lazy: &laziness{resolver: resolver}, Pos: raw.Pos, Tuple: raw.Tuple}
	case *Dict:
		if raw.lazy != nil {
			raw.own()
		}
		return &Dict{entries: raw.entries, index: raw.index, source: raw.source, lazy: &laziness{resolver: resolver}, Pos: raw.Pos}
	}
	return raw
}

func (l *List) rawItems() []Value {
	if l.lazy != nil {
		return l.Items()
	}
	return l.items
}

type laziness struct {
	resolver Resolver
	// Containers and templates are remembered, so that a change made to a nested list lasts
	// and a template runs once.
	byIndex map[int]Value
	byName  map[string]Value
}

func (z *laziness) read(i int, raw Value) Value { return remember(z, &z.byIndex, i, raw) }

func remember[K comparable](z *laziness, memory *map[K]Value, key K, raw Value) Value {
	switch raw := raw.(type) {
	case NoneType, Bool, Int, Float:
		return raw
	case Str:
		if !raw.Marks.Has(Trusted) {
			return z.resolver.ResolveLazily(raw)
		}
	}
	if known, ok := (*memory)[key]; ok {
		return known
	}
	resolved := z.resolver.ResolveLazily(raw)
	if *memory == nil {
		*memory = map[K]Value{}
	}
	(*memory)[key] = resolved
	return resolved
}
