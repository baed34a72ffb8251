package emit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

func (e *emitter) scalar(s scalar, p place) {
	style := e.style(s, p)
	if s.vaulted {
		e.sign("!vault")
	} else if s.typed && style != 0 {
		e.sign("!")
	}
	text, indent, foldable := []rune(s.text), e.inside(p, true).indent, !p.simple
	switch style {
	case 0:
		e.sign("")
		e.words(text, indent, foldable)
	case '\'':
		e.sign("'")
		e.words([]rune(strings.ReplaceAll(s.text, "'", "''")), indent, foldable)
		e.write("'")
	case '"':
		e.doubleQuoted(text, indent, foldable)
	default:
		e.blockHeader(style, text)
		e.blockLines(text, indent, style == '>')
	}
}

// foldsAt reports whether the space at i, the first of its run, may give way to a line break.
func (e *emitter) foldsAt(text []rune, i int) bool {
	return e.column > e.Width && text[i] == ' ' && i > 0 && i < len(text)-1 && text[i-1] != ' '
}

// words writes the content of a plain or single-quoted scalar, where a line break must be doubled.
func (e *emitter) words(text []rune, indent int, foldable bool) {
	for i, r := range text {
		switch {
		case isBreak(r):
			if r == '\n' && (i == 0 || !isBreak(text[i-1])) {
				e.lineBreak('\n')
			}
			e.lineBreak(r)
			if i == len(text)-1 || !isBreak(text[i+1]) {
				e.indentTo(indent)
			}
		case foldable && e.foldsAt(text, i) && text[i+1] != ' ':
			e.indentTo(indent)
		default:
			e.write(string(r))
		}
	}
}

func (e *emitter) doubleQuoted(text []rune, indent int, foldable bool) {
	e.sign(`"`)
	for i, r := range text {
		switch {
		case e.mustEscape(r) || isBreak(r) || r == '"' || r == '\\':
			e.write(escape(r))
		case foldable && e.foldsAt(text, i):
			if e.indentTo(indent); text[i+1] == ' ' {
				e.write(`\`)
			}
		default:
			e.write(string(r))
		}
	}
	e.write(`"`)
}

func escape(r rune) string {
	const letters = `0abtnvfre"\N_LP`
	if i := slices.Index([]rune("\x00\a\b\t\n\v\f\r\x1b\"\\\u0085\u00a0\u2028\u2029"), r); i >= 0 {
		return `\` + letters[i:i+1]
	}
	switch {
	case r <= 0xff:
		return fmt.Sprintf(`\x%02X`, r)
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04X`, r)
	}
	return fmt.Sprintf(`\U%08X`, r)
}

func (e *emitter) blockHeader(style byte, text []rune) {
	e.sign(string(style))
	if text[0] == ' ' || isBreak(text[0]) {
		e.write(strconv.Itoa(e.Indent))
	}
	if !isBreak(text[len(text)-1]) {
		e.write("-")
	} else if keepsBlankLines(text) {
		e.write("+")
	}
	e.lineBreak('\n')
	e.spaced = true
}

func keepsBlankLines(text []rune) bool {
	return isBreak(text[len(text)-1]) && isBreak(text[max(len(text)-2, 0)])
}

func (e *emitter) blockLines(text []rune, indent int, folded bool) {
	indented := true
	for i, r := range text {
		lineStart := i == 0 || isBreak(text[i-1])
		switch {
		case isBreak(r):
			// Folding would join two unindented lines, so the break between them is doubled.
			next := slices.IndexFunc(text[i:], func(r rune) bool { return !isBreak(r) })
			if folded && !lineStart && !indented && r == '\n' && next > 0 && text[i+next] != ' ' {
				e.lineBreak('\n')
			}
			e.lineBreak(r)
			e.spaced = true
		case lineStart:
			e.indentTo(indent)
			e.write(string(r))
			indented = r == ' '
		case folded && r == ' ' && e.column > e.Width && text[i+1] != ' ':
			e.indentTo(indent)
		default:
			e.write(string(r))
		}
	}
	e.openEnded = keepsBlankLines(text)
}
