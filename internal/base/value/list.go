package value

import (
	"slices"

	"muster/internal/base/diag"
)

// List is a Python list or tuple. Reading a nil *List finds it empty.
type List struct {
	items []Value
	// packed, if set, stands in for items.
	packed *packed
	lazy   *laziness
	Pos    diag.Pos
	Tuple  bool
	// Record is set for a tuple whose items have names.
	Record Record
}

// Record is a kind of named tuple. What is made from one is a plain tuple.
type Record uint8

// The named tuples that the methods of a date return.
const (
	StructTime Record = iota + 1
	ISOCalendarDate
)

// Describe returns the name of the class, and those of the items.
func (r Record) Describe() (class string, fields []string) {
	switch r {
	case StructTime:
		return "time.struct_time", []string{"tm_year", "tm_mon", "tm_mday", "tm_hour", "tm_min", "tm_sec", "tm_wday", "tm_yday", "tm_isdst"}
	case ISOCalendarDate:
		return "datetime.IsoCalendarDate", []string{"year", "week", "weekday"}
	}
	return "", nil
}

// NewList returns a list that takes ownership of items.
func NewList(items ...Value) *List { return &List{items: items} }

// NewTuple returns a tuple that takes ownership of items.
func NewTuple(items ...Value) *List { return &List{items: items, Tuple: true} }

// Strings returns a list of plain strings.
func Strings(texts []string) *List {
	items := make([]Value, len(texts))
	for i, text := range texts {
		items[i] = String(text)
	}
	return &List{items: items}
}

func (l *List) TypeName() string {
	if l.Tuple {
		return "tuple"
	}
	return "list"
}

// Len returns the number of items without evaluating any.
func (l *List) Len() int {
	if l == nil {
		return 0
	}
	if l.packed != nil {
		return l.packed.count
	}
	return len(l.items)
}

// At returns item i, evaluating only that one.
func (l *List) At(i int) Value {
	if l.lazy == nil {
		return l.Peek(i)
	}
	return l.lazy.read(i, l.Peek(i))
}

// Items returns every item. The caller must not change the slice.
func (l *List) Items() []Value {
	if l == nil {
		return nil
	}
	if l.lazy != nil {
		l.Replace(l.collect())
	} else if l.packed != nil {
		// Other goroutines may be reading it, so it stays packed.
		return l.collect()
	}
	return l.items[:len(l.items):len(l.items)]
}

func (l *List) collect() []Value { return slices.AppendSeq(make([]Value, 0, l.Len()), l.All()) }

// Append adds items at the end.
func (l *List) Append(items ...Value) {
	if !l.isPlain() {
		l.Replace(l.collect())
	}
	l.items = append(l.items, items...)
}

// Replace makes items the list's content.
func (l *List) Replace(items []Value) { l.items, l.packed, l.lazy = items, nil, nil }

// Copy returns a shallow copy that may be changed.
func (l *List) Copy() *List {
	if l == nil {
		return NewList()
	}
	return &List{items: slices.Clone(l.Items()), Pos: l.Pos, Tuple: l.Tuple}
}
