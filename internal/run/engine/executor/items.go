package executor

import (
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
	rows    []row
	columns [columns]*value.List
	started time.Time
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

type row struct {
	// rest has the other parts, and is shared with the items that went the same way.
	rest     *Outcome
	delegate *vars.Host
	// start counts from that of the first item.
	start, took time.Duration
}

// itemLog collects Items.
type itemLog struct {
	rows    []row
	columns [columns]value.Packer
	started time.Time
	// recent are the latest kinds of row.rest, newest first.
	recent []*Outcome
}

const mostRecent = 4

// add takes an outcome whose values no longer change.
func (g *itemLog) add(o *Outcome) {
	if len(g.rows) == 0 {
		g.started = o.started
	}
	for i, v := range [columns]value.Value{o.Data, o.Label, value.String(o.delegateName), value.String(o.delegateVia), o.Args, o.LoopVars} {
		g.columns[i].Add(v)
	}
	rest := *o
	rest.Data, rest.Label, rest.delegateName, rest.delegateVia, rest.Args, rest.LoopVars = nil, nil, "", "", nil, nil
	rest.Delegate, rest.started, rest.took = nil, time.Time{}, 0
	g.rows = append(g.rows, row{g.shared(&rest), o.Delegate, o.started.Sub(g.started), o.took})
}

func (g *itemLog) shared(rest *Outcome) *Outcome {
	for _, known := range g.recent {
		if known.Status == rest.Status && reflect.DeepEqual(known, rest) {
			return known
		}
	}
	g.recent = slices.Insert(g.recent[:min(len(g.recent), mostRecent-1)], 0, rest)
	return rest
}

func (g *itemLog) items() *Items {
	items := &Items{rows: g.rows, started: g.started}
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
		for i, r := range s.rows {
			var cells [columns]value.Value
			for column := range upTo {
				cells[column] = next[column]()
			}
			o := *r.rest
			o.Delegate, o.started, o.took, o.Label = r.delegate, s.started.Add(r.start), r.took, cells[labelColumn]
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
		return slices.ContainsFunc(o.Items.rows, func(r row) bool { return r.rest.SetsHostVariables() })
	}
	return o.Purpose.SetsHostVariables()
}
