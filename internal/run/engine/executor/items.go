package executor

import (
	"encoding/binary"
	"iter"
	"reflect"
	"slices"
	"time"

	"muster/internal/base/value"
	"muster/internal/project/vars"
)

// Items are the outcomes of a loop's items. A loop over all hosts, on each of them, has a million, and one that adds to
// a fact has a copy of that in each. So they are kept packed, and made again as they are read.
type Items struct {
	rows
	columns [columns]*value.List
}

// The parts of an Outcome that differ from item to item.
const (
	dataColumn = iota
	labelColumn
	delegateColumn
	addressColumn
	argsColumn
	varsColumn
	columns
)

// rows have the parts that are no values.
type rows struct {
	count int
	// numbers has four for each item: its places in kinds and in delegates, the time since the item before started, and its own.
	numbers []byte
	// kinds are what is left of outcomes without their columns, delegates and times. Items that went the same way share one.
	kinds     []*Outcome
	delegates []*vars.Host
	started   time.Time
}

// itemLog collects Items.
type itemLog struct {
	rows
	columns     [columns]value.Packer
	lastStarted time.Duration
}

// recentKinds is how many kinds an outcome is compared with.
const recentKinds = 4

// add takes an outcome whose values no longer change.
func (g *itemLog) add(o Outcome) {
	if g.count++; g.count == 1 {
		g.started = o.started
	}
	for i, v := range [columns]value.Value{o.Data, o.Label, value.String(o.delegateName), value.String(o.delegateVia), o.Args, o.LoopVars} {
		g.columns[i].Add(v)
	}
	if n := len(g.delegates); n == 0 || g.delegates[n-1] != o.Delegate {
		g.delegates = append(g.delegates, o.Delegate)
	}
	started, took := o.started.Sub(g.started), o.took
	o.Data, o.Label, o.delegateName, o.delegateVia, o.Args, o.LoopVars = nil, nil, "", "", nil, nil
	o.Delegate, o.started, o.took = nil, time.Time{}, 0
	for _, n := range [...]int64{int64(g.kindOf(&o)), int64(len(g.delegates) - 1), int64(started - g.lastStarted), int64(took)} {
		g.numbers = binary.AppendVarint(g.numbers, n)
	}
	g.lastStarted = started
}

func (g *itemLog) kindOf(rest *Outcome) int {
	for i := len(g.kinds) - 1; i >= max(0, len(g.kinds)-recentKinds); i-- {
		if g.kinds[i].Status == rest.Status && reflect.DeepEqual(g.kinds[i], rest) {
			return i
		}
	}
	g.kinds = append(g.kinds, rest)
	return len(g.kinds) - 1
}

func (g *itemLog) items() *Items {
	items := &Items{rows: g.rows}
	items.numbers, items.delegates = slices.Clone(g.numbers), slices.Clone(g.delegates)
	for i := range g.columns {
		items.columns[i] = g.columns[i].List()
	}
	return items
}

// read yields the outcomes with only the columns before the given one filled in. Changing one has no effect on the next reader.
func (s *Items) read(upTo int) iter.Seq2[int, *Outcome] {
	return func(yield func(int, *Outcome) bool) {
		var next [columns]func() value.Value
		for i := range upTo {
			next[i] = s.columns[i].Reader()
		}
		numbers, started := s.numbers, s.started
		number := func() int64 {
			n, size := binary.Varint(numbers)
			numbers = numbers[size:]
			return n
		}
		for i := range s.count {
			var cells [columns]value.Value
			for column := range upTo {
				cells[column] = next[column]()
			}
			o := *s.kinds[number()]
			o.Delegate, started = s.delegates[number()], started.Add(time.Duration(number()))
			o.started, o.took, o.Label = started, time.Duration(number()), cells[labelColumn]
			o.Data, _ = cells[dataColumn].(*value.Dict)
			o.Args, _ = cells[argsColumn].(*value.Dict)
			o.LoopVars, _ = cells[varsColumn].(*value.Dict)
			o.delegateName, _ = value.AsString(cells[delegateColumn])
			o.delegateVia, _ = value.AsString(cells[addressColumn])
			if !yield(i, &o) {
				return
			}
		}
	}
}

// Parts yields the items of a loop, or else the outcome itself. Their values must not be changed.
func (o *Outcome) Parts() iter.Seq2[int, *Outcome] {
	if o.Items != nil {
		return o.Items.read(columns)
	}
	return func(yield func(int, *Outcome) bool) { yield(0, o) }
}

// SetsHostVariables reports whether that is the purpose of any of the parts.
func (o *Outcome) SetsHostVariables() bool {
	if o.Items != nil {
		return slices.ContainsFunc(o.Items.kinds, (*Outcome).SetsHostVariables)
	}
	return o.Purpose.SetsHostVariables()
}
