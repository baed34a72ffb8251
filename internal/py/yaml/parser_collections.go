package yaml

import (
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

func (p *parser) collection(pos diag.Pos) (value.Value, error) {
	p.depth++
	defer func() { p.depth-- }()
	if p.deepest = max(p.deepest, p.depth); p.depth > value.MaxDepth {
		return nil, tooDeep(pos)
	}
	switch {
	case p.accept(flowSequenceStart):
		return p.flowSequence(pos)
	case p.accept(flowMappingStart):
		m := newMapping(pos)
		err := p.flowEntries(flowMappingEnd, "}", func() error { return p.pair(m, false, flowEntry, flowMappingEnd) })
		return m.finish(), err
	case p.accept(blockMappingStart):
		return p.blockMapping(pos)
	}
	return p.blockSequence(pos)
}

func (p *parser) blockSequence(pos diag.Pos) (value.Value, error) {
	list, indented := &value.List{Pos: pos}, p.accept(blockSequenceStart)
	for p.accept(blockEntry) {
		item, err := p.optionalNode(false, blockEntry, blockEnd, keyMark, valueMark)
		if err != nil {
			return nil, err
		}
		list.Append(item)
	}
	if indented && !p.accept(blockEnd) {
		return nil, p.unexpected("while parsing a block collection, did not find expected '-' indicator")
	}
	return list, nil
}

func (p *parser) blockMapping(pos diag.Pos) (value.Value, error) {
	m := newMapping(pos)
	for !p.accept(blockEnd) {
		if !p.is(keyMark) {
			return nil, p.unexpected("while parsing a block mapping, did not find expected key")
		}
		if err := p.pair(m, true, keyMark, blockEnd); err != nil {
			return nil, err
		}
	}
	return m.finish(), nil
}

func (p *parser) flowSequence(pos diag.Pos) (value.Value, error) {
	list := &value.List{Pos: pos}
	return list, p.flowEntries(flowSequenceEnd, "]", func() error {
		if p.is(keyMark) {
			m, start := newMapping(p.pos()), p.tokens
			err := p.pair(m, false, flowEntry, flowSequenceEnd)
			pair := m.finish()
			if list.Append(pair); err == nil && p.blanking != nil {
				p.blanking.parsed(pair, start, p.tokens)
			}
			return err
		}
		item, err := p.node(false)
		list.Append(item)
		return err
	})
}

func (p *parser) flowEntries(end kind, bracket string, entry func() error) error {
	for !p.accept(end) {
		if err := entry(); err != nil {
			return err
		}
		if !p.accept(flowEntry) && !p.is(end) {
			return p.unexpected("did not find expected ',' or '" + bracket + "'")
		}
	}
	return nil
}

// pair parses one entry of a mapping, whose key and value may each be left out.
func (p *parser) pair(m *mapping, block bool, nextEntry, end kind) error {
	marked := p.accept(keyMark)
	pos, merging := p.pos(), p.is(plainScalar) && p.tokens[0].text == "<<"
	if !marked && p.is(nextEntry, valueMark) {
		return p.unexpected("did not find expected node content")
	}
	key, err := p.optionalNode(block, valueMark, nextEntry, end)
	if err != nil {
		return err
	}
	v := value.None
	if marked && p.accept(valueMark) {
		if v, err = p.optionalNode(block, valueMark, nextEntry, end); err != nil {
			return err
		}
	}
	if merging {
		return m.merge(v, pos)
	}
	return p.store(m.own, key, v, pos)
}

func (p *parser) store(dict *value.Dict, key, v value.Value, pos diag.Pos) error {
	switch key.(type) {
	case *value.List, *value.Dict:
		return syntaxError(pos, "found unhashable key")
	}
	size := dict.Len()
	if text, ok := key.(value.Str); ok && text.Marks.Has(value.Trusted) && strings.Contains(text.S, "{") {
		key = text.Marked(value.Key)
	}
	if dict.SetKey(key, v).Len() > size || p.DuplicateKeys == "ignore" {
		return nil
	}
	problem := "Found duplicate mapping key " + value.Repr(key) + "."
	if p.Profile.OlderDataWording {
		problem = "While constructing a mapping, found a duplicate dict key (" + value.Text(key) + ")."
	}
	if p.DuplicateKeys == "error" {
		return syntaxError(pos, "%s", problem)
	}
	p.Warn.Report(diag.Warning{Pos: pos, Msg: problem, Help: "Using last defined value only."})
	return nil
}

// mapping keeps what `<<` brought in apart from the mapping's own entries, which win wherever they are written.
type mapping struct{ own, merged *value.Dict }

func newMapping(pos diag.Pos) *mapping { return &mapping{own: &value.Dict{Pos: pos}} }

func (m *mapping) merge(v value.Value, pos diag.Pos) error {
	sources := []value.Value{v}
	if list, ok := v.(*value.List); ok {
		sources = list.Items()
	}
	if m.merged == nil {
		m.merged = &value.Dict{Pos: m.own.Pos}
	}
	for _, source := range slices.Backward(sources) {
		dict, ok := source.(*value.Dict)
		if !ok {
			return syntaxError(pos, "expected a mapping or list of mappings for merging, but found %s", source.TypeName())
		}
		m.merged.Update(dict)
	}
	return nil
}

func (m *mapping) finish() *value.Dict {
	if m.merged == nil {
		return m.own
	}
	return m.merged.Update(m.own)
}
