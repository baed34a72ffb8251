package pyregex

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

const (
	controlLetters    = `abfnrtv\`
	controlCharacters = "\a\b\f\n\r\t\v\\"

	asciiWord = `[0-9A-Z_a-z]`
	lastRune  = "\U0010ffff"
)

func literal(r rune) string {
	if isLetter(r) || r > 0xffff {
		return string(r)
	}
	return fmt.Sprintf(`\u%04x`, r)
}

// shorthand returns the members of \d, \s, \w or their opposites, as they are written inside a class.
func (t *translator) shorthand() (string, bool) {
	letter := t.take(1, func(r rune) bool { return strings.ContainsRune("dDsSwW", r) })
	if letter == "" || t.flags&ASCII == 0 {
		return `\` + letter, letter != ""
	}
	return map[string]string{
		"d": `0-9`, "D": `\x00-/:-` + lastRune,
		"s": `\t-\r\x20`, "S": `\x00-\x08\x0e-\x1f!-` + lastRune,
		"w": `0-9A-Z_a-z`, "W": `\x00-/:-@\x5b-\x5e\x60\x7b-` + lastRune,
	}[letter], true
}

// escape reads what follows a backslash outside a class.
func (t *translator) escape() (text string, repeatable bool, err error) {
	const asciiBoundary = "(?<=" + asciiWord + ")(?!" + asciiWord + ")|(?<!" + asciiWord + ")(?=" + asciiWord + ")"
	if members, ok := t.shorthand(); ok {
		return "[" + members + "]", true, nil
	}
	switch {
	case t.accept("A"):
		return `\A`, false, nil
	case t.accept("Z"), t.accept("z"):
		return `\z`, false, nil
	case t.accept("b"):
		return t.choose(ASCII, "(?:"+asciiBoundary+")", `\b`), false, nil
	case t.accept("B"):
		return t.choose(ASCII, "(?!"+asciiBoundary+")", `\B`), false, nil
	}
	start := t.at
	octal := t.take(3, isOctal)
	if t.at = start; isDigit(t.peek()) && t.peek() != '0' && len(octal) < 3 {
		text, err = t.backreference(t.take(2, isDigit), start)
		return text, true, err
	}
	r, err := t.escapedCharacter()
	return literal(r), true, err
}

func (t *translator) escapedCharacter() (rune, error) {
	start, r := t.at-1, t.peek()
	if !t.more() {
		return 0, syntaxError("bad escape (end of pattern)", start)
	}
	if isOctal(r) {
		code, _ := strconv.ParseInt(t.take(3, isOctal), 8, 32)
		return rune(code), nil
	}
	t.at++
	if i := strings.IndexRune(controlLetters, r); i >= 0 {
		return rune(controlCharacters[i]), nil
	}
	if i := strings.IndexRune("xuU", r); i >= 0 {
		digits := t.take(2<<i, isHex)
		code, _ := strconv.ParseInt(digits, 16, 64)
		if len(digits) < 2<<i || code > unicode.MaxRune {
			return 0, syntaxError(`incomplete escape \`+string(r)+digits, start)
		}
		return rune(code), nil
	}
	if isLetter(r) || isDigit(r) {
		return 0, syntaxError(`bad escape \`+string(r), start)
	}
	return r, nil
}

func (t *translator) class() (string, error) {
	start, opening := t.at-1, "["
	if t.accept("^") {
		opening = "[^"
	}
	var members strings.Builder
	for members.Len() == 0 || !t.accept("]") {
		if !t.more() {
			return "", syntaxError("unterminated character set", start)
		}
		member, err := t.classRange()
		if err != nil {
			return "", err
		}
		members.WriteString(member)
	}
	return opening + members.String() + "]", nil
}

func (t *translator) classRange() (string, error) {
	start := t.at
	from, low, err := t.classMember()
	if err != nil || t.at+1 >= len(t.src) || t.src[t.at+1] == ']' || !t.accept("-") {
		return from, err
	}
	to, high, err := t.classMember()
	if err == nil && (low < 0 || high < low) {
		err = syntaxError("bad character range "+string(t.src[start:t.at]), start)
	}
	return from + "-" + to, err
}

// classMember returns one character, or a shorthand and -1.
func (t *translator) classMember() (text string, r rune, err error) {
	r = t.peek()
	if t.at++; r == '\\' {
		if members, ok := t.shorthand(); ok {
			return members, -1, nil
		}
		r, err = t.escapedCharacter()
	}
	return literal(r), r, err
}
