package value

import (
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"muster/internal/base/diag"
)

// Dict is a Python dict, in insertion order. Reading a nil *Dict finds it empty.
type Dict struct {
	entries []entry
	index   map[string]int // by keyOf; built once the dict outgrows a linear search
	source  Mapping
	lazy    *laziness
	Pos     diag.Pos
}

type entry struct {
	name       string // keyOf(key)
	key, value Value
}

// linearSearchLimit spares most modules' arguments and results an index, which takes longer to build than it saves them.
const linearSearchLimit = 32

// Mapping supplies the content of a Dict on demand.
type Mapping interface {
	Keys() []string
	Lookup(key string) (Value, bool)
}

// NewDict returns an empty dict.
func NewDict() *Dict { return &Dict{} }

// NewDictSize returns an empty dict with room for size entries.
func NewDictSize(size int) *Dict { return &Dict{entries: make([]entry, 0, size)} }

// DictOver returns a dict that reads from source until it is changed.
func DictOver(source Mapping) *Dict { return &Dict{source: source} }

func (*Dict) TypeName() string { return "dict" }

// keyOf gives equal keys, such as 1, 1.0 and True, one name.
func keyOf(key Value) string {
	switch k := key.(type) {
	case Str:
		return k.S
	case Bool:
		key = Int(0)
		if k {
			key = Int(1)
		}
	case Float:
		if f := float64(k); f == math.Trunc(f) && math.Abs(f) < 1<<62 {
			key = Int(f)
		}
	}
	return "\x00\xff" + Repr(key)
}

func (d *Dict) find(name string) int {
	if d.index != nil {
		if i, ok := d.index[name]; ok {
			return i
		}
		return -1
	}
	for i := range d.entries {
		if d.entries[i].name == name {
			return i
		}
	}
	return -1
}

func (d *Dict) at(i int) Value {
	if d.lazy == nil {
		return d.entries[i].value
	}
	return d.lazy.read(i, d.entries[i].value)
}

// Len returns the number of entries without evaluating any.
func (d *Dict) Len() int {
	switch {
	case d == nil:
		return 0
	case d.source != nil:
		return len(d.source.Keys())
	}
	return len(d.entries)
}

// Get returns the value under a string key.
func (d *Dict) Get(name string) (Value, bool) {
	if d == nil {
		return nil, false
	}
	if d.source != nil {
		v, ok := d.source.Lookup(name)
		if ok && d.lazy != nil {
			v = d.lazy.readName(name, v)
		}
		return v, ok
	}
	if i := d.find(name); i >= 0 {
		return d.at(i), true
	}
	return nil, false
}

// GetKey returns the value under a key of any type.
func (d *Dict) GetKey(key Value) (Value, bool) { return d.Get(keyOf(key)) }

// Has reports whether a string key is present.
func (d *Dict) Has(name string) bool {
	switch {
	case d == nil:
		return false
	case d.source != nil:
		_, ok := d.source.Lookup(name)
		return ok
	}
	return d.find(name) >= 0
}

// MayHavePrefix is false only if no key starts with prefix. It does not search a dict that is quick to ask.
func (d *Dict) MayHavePrefix(prefix string) bool {
	return d != nil && (d.source != nil || d.index != nil ||
		slices.ContainsFunc(d.entries, func(e entry) bool { return strings.HasPrefix(e.name, prefix) }))
}

// HasKey reports whether a key of any type is present.
func (d *Dict) HasKey(key Value) bool { return d.Has(keyOf(key)) }

// KeyPos returns where a string key was written, or else where the dict was.
func (d *Dict) KeyPos(name string) diag.Pos {
	if d == nil {
		return diag.Pos{}
	}
	if i := d.find(name); i >= 0 {
		return PosOf(d.entries[i].key).Or(d.Pos)
	}
	return d.Pos
}

// Keys returns the keys in order, without evaluating any value.
func (d *Dict) Keys() []Value {
	if d == nil {
		return nil
	}
	if d.source != nil {
		return Strings(d.source.Keys()).items
	}
	keys := make([]Value, len(d.entries))
	for i := range keys {
		keys[i] = d.entries[i].key
	}
	return keys
}

// Names returns the keys in order, as text.
func (d *Dict) Names() []string {
	names := make([]string, 0, d.Len())
	for _, key := range d.Keys() {
		names = append(names, Text(key))
	}
	return names
}

// All yields the keys and values in order.
func (d *Dict) All() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		if d == nil {
			return
		}
		if d.source != nil {
			for _, name := range d.source.Keys() {
				if v, ok := d.Get(name); ok && !yield(String(name), v) {
					return
				}
			}
			return
		}
		// Entries that the loop's body adds are not visited.
		for i, count := 0, len(d.entries); i < min(count, len(d.entries)); i++ {
			if !yield(d.entries[i].key, d.at(i)) {
				return
			}
		}
	}
}

// Fields is All with the keys as text.
func (d *Dict) Fields() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for key, v := range d.All() {
			if !yield(Text(key), v) {
				return
			}
		}
	}
}

// Copy returns a shallow copy that may be changed.
func (d *Dict) Copy() *Dict {
	if d == nil {
		return NewDict()
	}
	if d.source == nil && d.lazy == nil {
		return &Dict{entries: slices.Clone(d.entries), index: maps.Clone(d.index), Pos: d.Pos}
	}
	out := &Dict{Pos: d.Pos}
	for key, v := range d.All() {
		out.SetKey(key, v)
	}
	return out
}

// own gives a view or a mapping storage of its own, ahead of a change.
func (d *Dict) own() {
	if d.source != nil || d.lazy != nil {
		*d = *d.Copy()
	}
}

// Set stores v under a string key, and returns the dict so that calls chain.
func (d *Dict) Set(name string, v Value) *Dict { return d.set(name, nil, v) }

// SetKey stores v under a key of any type. An existing key keeps its place.
func (d *Dict) SetKey(key, v Value) *Dict { return d.set(keyOf(key), key, v) }

// set makes a nil key from name, if it is needed.
func (d *Dict) set(name string, key, v Value) *Dict {
	d.own()
	if i := d.find(name); i >= 0 {
		d.entries[i].value = v
		return d
	}
	if key == nil {
		key = String(name)
	}
	d.entries = append(d.entries, entry{name, key, v})
	if d.index != nil {
		d.index[name] = len(d.entries) - 1
	} else if len(d.entries) > linearSearchLimit {
		d.reindex()
	}
	return d
}

func (d *Dict) reindex() {
	d.index = make(map[string]int, cap(d.entries))
	for i := range d.entries {
		d.index[d.entries[i].name] = i
	}
}

// Update stores every entry of other, and returns the dict.
func (d *Dict) Update(other *Dict) *Dict {
	// Growing step by step would allocate twice as much.
	if d.own(); other != nil && len(other.entries) > cap(d.entries) {
		d.entries = slices.Grow(d.entries, len(other.entries))
	}
	for key, v := range other.All() {
		d.SetKey(key, v)
	}
	return d
}

// Delete removes a string key, and returns what it held.
func (d *Dict) Delete(name string) (Value, bool) {
	d.own()
	i := d.find(name)
	if i < 0 {
		return nil, false
	}
	v := d.entries[i].value
	d.entries = slices.Delete(d.entries, i, i+1)
	if d.index != nil {
		d.reindex()
	}
	return v, true
}

// DeleteKey removes a key of any type, and returns what it held.
func (d *Dict) DeleteKey(key Value) (Value, bool) { return d.Delete(keyOf(key)) }

// Text returns the value under name as text, or "" when it is absent or None.
func (d *Dict) Text(name string) string {
	if v, _ := d.Get(name); !IsNone(v) {
		return Text(v)
	}
	return ""
}

// Flag reports whether the value under name is present and truthy.
func (d *Dict) Flag(name string) bool {
	v, ok := d.Get(name)
	return ok && Truthy(v)
}

// Dict returns the dict under name, or nil.
func (d *Dict) Dict(name string) *Dict {
	v, _ := d.Get(name)
	dict, _ := v.(*Dict)
	return dict
}

// List returns the list under name, or nil.
func (d *Dict) List(name string) *List {
	v, _ := d.Get(name)
	list, _ := v.(*List)
	return list
}
