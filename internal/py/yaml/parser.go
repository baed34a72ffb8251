package yaml

import (
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// maxAliased bounds what the aliases of one file expand to, in values; 100 bytes of text count as one more.
const maxAliased = 2_000_000

type parser struct {
	Options
	src     *diag.Source
	tokens  []token
	scanErr error
	marks   value.Marks

	handles map[string]string
	anchors map[string]anchored
	// size counts the values so far, and aliased those of them that aliases stand for.
	size, aliased int
	// deepest is the greatest depth reached since the innermost open anchor.
	depth, deepest int
	// blanking is nil unless the text is parsed for Blank.
	blanking *blanking
}

type anchored struct {
	value        value.Value
	size, height int
}

func tooDeep(pos diag.Pos) error {
	return diag.Errorf(pos, "YAML parsing failed: the data is nested more than %d levels deep", value.MaxDepth)
}

func (p *parser) is(kinds ...kind) bool { return slices.Contains(kinds, p.tokens[0].kind) }
func (p *parser) pos() diag.Pos         { return p.tokens[0].in(p.src) }

func (p *parser) take() token {
	t := p.tokens[0]
	p.tokens = p.tokens[1:]
	return t
}

func (p *parser) accept(k kind) bool {
	found := p.is(k)
	if found {
		p.take()
	}
	return found
}

func (p *parser) unexpected(problem string) error {
	if p.is(scanFailure) {
		return p.scanErr
	}
	return syntaxError(p.pos(), "%s", problem)
}

func (p *parser) stream(single bool) ([]value.Value, error) {
	var documents []value.Value
	for !p.is(streamEnd) {
		first, start := len(documents) == 0, p.pos()
		p.anchors, p.handles = map[string]anchored{}, map[string]string{"!!": standardTags}
		for p.is(directive) {
			if words := strings.Fields(p.take().text); len(words) >= 3 && words[0] == "TAG" {
				p.handles[words[1]] = words[2]
			}
		}
		if !p.accept(documentStart) && (!first || p.is(documentEnd)) {
			return nil, p.unexpected("did not find expected <document start>")
		}
		if single && !first {
			return nil, syntaxError(start, "expected a single document in the stream but found another document")
		}
		document, err := p.optionalNode(false, directive, documentStart, documentEnd, streamEnd)
		if err != nil {
			return nil, err
		}
		for p.is(documentEnd) {
			p.take()
		}
		documents = append(documents, document)
	}
	return documents, nil
}

// optionalNode returns None when one of the given tokens comes instead.
func (p *parser) optionalNode(inBlockMapping bool, instead ...kind) (value.Value, error) {
	if p.is(instead...) {
		return value.None, nil
	}
	return p.node(inBlockMapping)
}

// node parses a value with its anchor and tag. In a block mapping, a sequence needs no indentation.
func (p *parser) node(inBlockMapping bool) (value.Value, error) {
	if p.blanking == nil {
		return p.anchoredNode(inBlockMapping)
	}
	start := p.tokens
	v, err := p.anchoredNode(inBlockMapping)
	if err == nil {
		p.blanking.parsed(v, start, p.tokens)
	}
	return v, err
}

func (p *parser) anchoredNode(inBlockMapping bool) (value.Value, error) {
	pos := p.pos()
	if p.is(alias) {
		return p.alias(p.take().text, pos)
	}
	var name, tagText string
	for range 2 {
		if name == "" && p.is(anchor) {
			name = p.take().text
		} else if tagText == "" && p.is(tag) {
			tagText = p.take().text
		}
	}
	if name == "" {
		return p.tagged(tagText, pos, inBlockMapping, tagText != "")
	}
	if _, taken := p.anchors[name]; taken {
		return nil, syntaxError(pos, "found duplicate anchor &%s", name)
	}
	size, outerDeepest := p.size, p.deepest
	p.deepest = p.depth
	v, err := p.tagged(tagText, pos, inBlockMapping, true)
	p.anchors[name] = anchored{v, p.size - size, p.deepest - p.depth}
	p.deepest = max(p.deepest, outerDeepest)
	return v, err
}

func (p *parser) alias(name string, pos diag.Pos) (value.Value, error) {
	target, known := p.anchors[name]
	if !known {
		return nil, syntaxError(pos, "found undefined alias *%s", name).
			WithHelp("An alias comes after the value that it names, and never inside it. Text that starts with * needs quotes.")
	}
	p.size += target.size
	if p.aliased += target.size; p.aliased > maxAliased {
		return nil, syntaxError(pos, "the aliases expand to more than %d values", maxAliased)
	}
	if p.deepest = max(p.deepest, p.depth+target.height); p.deepest > value.MaxDepth {
		return nil, tooDeep(pos)
	}
	return target.value, nil
}

func (p *parser) tagged(tagText string, pos diag.Pos, inBlockMapping, mayBeEmpty bool) (value.Value, error) {
	name := p.tagName(tagText)
	if name == "!unsafe" {
		defer func(outer value.Marks) { p.marks = outer }(p.marks)
		p.marks = p.marks&^value.Trusted | value.Unsafe
	}
	p.size++
	switch {
	case p.is(plainScalar, quotedScalar):
		p.size += len(p.tokens[0].text) / 100
		return p.scalar(p.take(), name, pos)
	case p.is(blockSequenceStart, blockMappingStart, flowSequenceStart, flowMappingStart) || inBlockMapping && p.is(blockEntry):
		v, err := p.collection(pos)
		if err != nil {
			return nil, err
		}
		return tagCollection(v, name, pos)
	case mayBeEmpty:
		return p.scalar(token{kind: plainScalar}, name, pos)
	}
	return nil, p.unexpected("did not find expected node content")
}
