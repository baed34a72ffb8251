// Package emit writes values as YAML, byte for byte as Ansible does through libyaml.
package emit

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"muster/internal/base/value"
)

// Layout says which lists and dicts are written between brackets.
type Layout uint8

const (
	// Block writes none that way but the empty ones (default_flow_style=False).
	Block Layout = iota
	// FlowLeaves writes those that hold only scalars (default_flow_style=None).
	FlowLeaves
	// Flow writes them all (default_flow_style=True).
	Flow
)

// Options are those of PyYAML's dump. The zero value writes blocks, indented by 2, with sorted keys.
type Options struct {
	Layout Layout
	// Indent is from 2 to 9; anything else means 2.
	Indent int
	// Width is the column after which lines are folded. Zero means 80, and a negative width never folds.
	Width                      int
	KeepKeyOrder               bool
	ExplicitStart, ExplicitEnd bool
	// Style is the preferred quoting of scalars: 0, or one of the characters ' " | and >.
	Style byte
	// LiteralLines prefers | for text of several lines.
	LiteralLines bool
	// ASCII escapes every other character.
	ASCII bool
	// LineBreak replaces "\n".
	LineBreak string
}

const (
	defaultIndent, maxIndent = 2, 9
	defaultWidth             = 80
	maxSimpleKey             = 128
)

// Dump returns v as one YAML document.
func Dump(v value.Value, o Options) (string, error) {
	if o.Indent < defaultIndent || o.Indent > maxIndent {
		o.Indent = defaultIndent
	}
	if o.Width < 0 {
		o.Width = math.MaxInt
	} else if o.Width <= 2*o.Indent {
		o.Width = defaultWidth
	}
	e := &emitter{Options: o, spaced: true, indenting: true}
	if o.ExplicitStart {
		e.sign("---")
	}
	if err := e.node(v, place{indent: -1}); err != nil {
		return "", err
	}
	e.indentTo(0)
	if o.ExplicitEnd || e.openEnded {
		e.out.WriteString("...\n")
	}
	if o.LineBreak != "" {
		return strings.ReplaceAll(e.out.String(), "\n", o.LineBreak), nil
	}
	return e.out.String(), nil
}

type emitter struct {
	Options
	out    strings.Builder
	column int
	// spaced is set when a word may follow directly; indenting while the line holds only indentation and dashes.
	spaced, indenting bool
	// openEnded is set when the latest block scalar keeps its final blank lines.
	openEnded bool
}

// place is where a node stands.
type place struct {
	indent, depth          int
	inFlow, inDict, simple bool
}

func (e *emitter) write(text string) {
	e.out.WriteString(text)
	e.column += utf8.RuneCountInString(text)
	e.spaced, e.indenting = false, false
}

// sign writes text as a word of its own.
func (e *emitter) sign(text string) {
	if !e.spaced {
		e.write(" ")
	}
	e.write(text)
}

// bullet writes a sign after which a nested block may start on the same line.
func (e *emitter) bullet(text string, indent int) {
	e.indentTo(indent)
	e.sign(text)
	e.indenting = true
}

func (e *emitter) lineBreak(r rune) {
	e.out.WriteRune(r)
	e.column, e.indenting = 0, true
}

func (e *emitter) indentTo(indent int) {
	if !e.indenting || e.column > indent || e.column == indent && !e.spaced {
		e.lineBreak('\n')
	}
	for ; e.column < indent; e.column++ {
		e.out.WriteByte(' ')
	}
	e.spaced, e.indenting = true, true
}

// inside returns the place of what a node at p holds.
func (e *emitter) inside(p place, flow bool) place {
	inner := place{indent: max(p.indent, 0) + e.Indent, depth: p.depth + 1, inFlow: flow}
	if p.indent < 0 && !flow {
		inner.indent = 0
	}
	return inner
}

func (e *emitter) node(v value.Value, p place) error {
	if p.depth > value.MaxDepth {
		return fmt.Errorf("cannot write data nested more than %d deep as YAML", value.MaxDepth)
	}
	switch v := v.(type) {
	case *value.List:
		if e.flows(v.Items(), p) {
			return e.flow("[", "]", v.Len(), p, func(i int, inner place) error { return e.node(v.At(i), inner) })
		}
		return e.blockList(v, p)
	case *value.Dict:
		keys, values := e.entries(v)
		if e.flows(append(values, keys...), p) {
			return e.flow("{", "}", len(keys), p, func(i int, inner place) error { return e.entry(keys[i], values[i], inner) })
		}
		for i := range keys {
			if err := e.entry(keys[i], values[i], e.inside(p, false)); err != nil {
				return err
			}
		}
		return nil
	}
	s, err := scalarOf(v)
	if err == nil {
		e.scalar(s, p)
	}
	return err
}

func (e *emitter) flows(content []value.Value, p place) bool {
	return p.inFlow || len(content) == 0 || e.Layout == Flow ||
		e.Layout == FlowLeaves && e.Style == 0 && !slices.ContainsFunc(content, needsBlock)
}

func needsBlock(v value.Value) bool {
	switch v.(type) {
	case *value.List, *value.Dict, value.Vaulted:
		return true
	}
	return false
}

// entries leaves keys that cannot be compared in their order, as PyYAML does.
func (e *emitter) entries(dict *value.Dict) (keys, values []value.Value) {
	keys = dict.Keys()
	if !e.KeepKeyOrder {
		ordered := true
		slices.SortStableFunc(keys, func(a, b value.Value) int {
			order, err := value.Compare(a, b)
			ordered = ordered && err == nil
			return order
		})
		if !ordered {
			keys = dict.Keys()
		}
	}
	for _, key := range keys {
		v, _ := dict.GetKey(key)
		values = append(values, v)
	}
	return keys, values
}

func (e *emitter) flow(opening, closing string, count int, p place, item func(int, place) error) error {
	inner := e.inside(p, true)
	e.sign(opening)
	e.spaced = true
	for i := range count {
		if i > 0 {
			e.write(",")
		}
		if e.column > e.Width {
			e.indentTo(inner.indent)
		}
		if err := item(i, inner); err != nil {
			return err
		}
	}
	e.write(closing)
	return nil
}

func (e *emitter) blockList(list *value.List, p place) error {
	inner := e.inside(p, false)
	if p.inDict && !e.indenting {
		inner.indent = p.indent
	}
	for _, item := range list.Items() {
		e.bullet("-", inner.indent)
		if err := e.node(item, inner); err != nil {
			return err
		}
	}
	return nil
}

func (e *emitter) entry(key, v value.Value, p place) error {
	p.inDict = true
	keyPlace := p
	s, err := scalarOf(key)
	keyPlace.simple = err == nil && len(s.text) <= maxSimpleKey && !strings.ContainsFunc(s.text, isBreak)
	switch {
	case !keyPlace.simple && p.inFlow:
		e.sign("?")
	case !keyPlace.simple:
		e.bullet("?", p.indent)
	case !p.inFlow:
		e.indentTo(p.indent)
	}
	if err := e.node(key, keyPlace); err != nil {
		return err
	}
	switch {
	case keyPlace.simple:
		e.write(":")
	case p.inFlow:
		if e.column > e.Width {
			e.indentTo(p.indent)
		}
		e.sign(":")
	default:
		e.bullet(":", p.indent)
	}
	return e.node(v, p)
}
