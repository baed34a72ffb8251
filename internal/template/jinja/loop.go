package jinja

import (
	"errors"
	"slices"

	"muster/internal/base/value"
	"muster/internal/py"
	"muster/internal/template/jinja/syntax"
)

// loop is the `loop` variable. It tests items only as far ahead as the body looks,
// since the test may depend on what the body has done.
type loop struct {
	node  *syntax.For
	outer *frame
	depth int

	source *value.List
	taken  int
	// ahead are the items that have passed the test and not yet had their turn.
	ahead []value.Value
	err   error

	index             int
	previous, current value.Value
	lastChanged       *value.List
}

func (f *frame) runLoop(n *syntax.For, over value.Value, depth int, out *output) error {
	source, err := py.AsList(over)
	if err != nil {
		return err
	}
	l := &loop{node: n, outer: f, depth: depth, source: source, index: -1}
	body, pos := f.inner(), f.at(n.Pos)
	for l.advance() {
		if body.names = body.names[:0]; n.Counted {
			body.names = append(body.names, binding{"loop", l})
		}
		if err = f.step(pos); err == nil {
			err = body.assign(n.Target, l.current)
		}
		if err == nil {
			err = body.runAll(n.Body, out)
		}
		if j, jumped := any(err).(jump); j.breaks {
			break
		} else if err != nil && !jumped {
			return err
		}
	}
	if l.err != nil || l.index >= 0 {
		return l.err
	}
	return body.runAll(n.Else, out)
}

func (l *loop) advance() bool {
	var next value.Value
	if len(l.ahead) > 0 {
		next, l.ahead = l.ahead[0], l.ahead[1:]
	} else if next = l.take(); next == nil {
		return false
	}
	l.previous, l.current = l.current, next
	l.index++
	return true
}

// take returns the next item that passes the test, or nil.
func (l *loop) take() value.Value {
	for l.taken < l.source.Len() && l.err == nil {
		item := l.source.At(l.taken)
		if l.taken++; l.node.Test == nil {
			return item
		}
		test, passed := l.outer.inner(), value.None
		if l.err = test.step(test.at(l.node.Pos)); l.err == nil {
			l.err = test.assign(l.node.Target, item)
		}
		if l.err == nil {
			passed, l.err = test.operand(l.node.Test)
		}
		if l.err == nil && value.Truthy(passed) {
			return item
		}
	}
	return nil
}

// peek returns the item that comes after distance others, or nil.
func (l *loop) peek(distance int) value.Value {
	for len(l.ahead) <= distance {
		item := l.take()
		if item == nil {
			return nil
		}
		l.ahead = append(l.ahead, item)
	}
	return l.ahead[distance]
}

// Len is the number of iterations in all.
func (l *loop) Len() int {
	if l.node.Test == nil {
		return l.source.Len()
	}
	l.peek(l.source.Len())
	return l.index + 1 + len(l.ahead)
}

func (*loop) TypeName() string { return "LoopContext" }

func (l *loop) Attr(name string) (value.Value, bool) {
	switch name {
	case "index":
		return value.Int(l.index + 1), true
	case "index0":
		return value.Int(l.index), true
	case "revindex":
		return value.Int(l.Len() - l.index), true
	case "revindex0":
		return value.Int(l.Len() - l.index - 1), true
	case "length":
		return value.Int(l.Len()), true
	case "first":
		return value.Bool(l.index == 0), true
	case "last":
		return value.Bool(l.peek(0) == nil), true
	case "depth":
		return value.Int(l.depth + 1), true
	case "depth0":
		return value.Int(l.depth), true
	case "previtem":
		return l.previous, l.previous != nil
	case "nextitem":
		next := l.peek(0)
		return next, next != nil
	case "cycle":
		return py.Function(name, l.cycle), true
	case "changed":
		return py.Function(name, l.changed), true
	}
	return nil, false
}

func (l *loop) cycle(args Args) (value.Value, error) {
	if len(args.Pos) == 0 {
		return nil, errors.New("no items for cycling given")
	}
	return args.Pos[l.index%len(args.Pos)], nil
}

func (l *loop) changed(args Args) (value.Value, error) {
	now := value.NewList(slices.Clone(args.Pos)...)
	changed := l.lastChanged == nil || !value.Equal(l.lastChanged, now)
	l.lastChanged = now
	return value.Bool(changed), nil
}

// Invoke runs a recursive loop over other items.
func (l *loop) Invoke(args Args) (value.Value, error) {
	if !l.node.Recursive {
		return nil, errors.New("The loop must have the 'recursive' marker to be called recursively.")
	}
	var over value.Value
	if err := args.Bind("iterable", &over); err != nil {
		return nil, err
	}
	f := l.outer
	if err := f.descend(f.at(l.node.Pos)); err != nil {
		return nil, err
	}
	defer f.ascend()
	var out output
	if err := f.runLoop(l.node, over, l.depth+1, &out); err != nil {
		return nil, err
	}
	return f.result(&out)
}
