package pyregex

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const maxNesting = 200

// translator rewrites Python's syntax as .NET's, which regexp2 reads. It spells every literal as an escape
// and numbers every group, so that nothing keeps a meaning that only .NET gives it.
type translator struct {
	src   []rune
	at    int
	flags Flags
	names []string
	open  []int // the capturing groups not yet closed
	depth int
}

func translate(pattern string, flags Flags) (string, []string, error) {
	t := &translator{src: decode(pattern).runes, flags: flags, names: []string{""}}
	body, err := t.alternatives()
	if err == nil && t.more() {
		err = syntaxError("unbalanced parenthesis", t.at)
	}
	return t.scoped(body), t.names, err
}

func syntaxError(problem string, position int) error {
	return fmt.Errorf("%s at position %d", problem, position)
}

func (t *translator) more() bool { return t.at < len(t.src) }

func (t *translator) peek() rune {
	if !t.more() {
		return -1
	}
	return t.src[t.at]
}

func (t *translator) accept(text string) bool {
	for i, r := range text {
		if t.at+i >= len(t.src) || t.src[t.at+i] != r {
			return false
		}
	}
	t.at += len(text)
	return true
}

func (t *translator) take(limit int, accept func(rune) bool) string {
	start := t.at
	for t.more() && t.at-start < limit && accept(t.peek()) {
		t.at++
	}
	return string(t.src[start:t.at])
}

func (t *translator) takeUntil(end rune) (string, bool) {
	text := t.take(len(t.src), func(r rune) bool { return r != end })
	return text, t.accept(string(end))
}

// scoped wraps body in a group that sets the one flag left for the engine to apply.
func (t *translator) scoped(body string) string {
	if t.flags&IgnoreCase != 0 {
		return "(?i:" + body + ")"
	}
	return "(?-i:" + body + ")"
}

// alternatives reads up to a closing parenthesis or the end.
func (t *translator) alternatives() (string, error) {
	var items []string
	repeatable, repeated := false, false
	for t.more() && t.peek() != ')' {
		start := t.at
		if t.flags&Verbose != 0 && t.skipSpace() {
			continue
		}
		if count, ok := t.quantifier(); ok {
			if repeated {
				return "", syntaxError("multiple repeat", start)
			} else if !repeatable {
				return "", syntaxError("nothing to repeat", start)
			}
			items[len(items)-1], repeated = t.repeat(items[len(items)-1], count), true
			continue
		}
		item, canRepeat, err := t.item(len(items) == 0 && t.depth == 0)
		if err != nil {
			return "", err
		}
		if item != "" {
			items, repeatable, repeated = append(items, item), canRepeat, false
		}
	}
	return strings.Join(items, ""), nil
}

func (t *translator) skipSpace() bool {
	if t.accept("#") {
		t.takeUntil('\n')
		return true
	}
	return t.take(1, func(r rune) bool { return strings.ContainsRune(" \t\n\r\v\f", r) }) != ""
}

func (t *translator) quantifier() (string, bool) {
	if sign := t.take(1, func(r rune) bool { return r == '*' || r == '+' || r == '?' }); sign != "" {
		return sign, true
	}
	start := t.at
	if t.accept("{") {
		count := t.take(len(t.src), isDigit)
		if t.accept(",") {
			count += "," + t.take(len(t.src), isDigit)
		}
		if count != "" && t.accept("}") {
			return "{0" + count + "}", true
		}
	}
	t.at = start
	return "", false
}

func (t *translator) repeat(item, count string) string {
	switch {
	case t.accept("?"):
		return item + count + "?"
	case t.accept("+"):
		return "(?>" + item + count + ")"
	}
	return item + count
}

// item returns "" for a comment or for flags, which leave nothing in the pattern.
func (t *translator) item(first bool) (text string, repeatable bool, err error) {
	r := t.peek()
	t.at++
	switch r {
	case '|':
		return "|", false, nil
	case '^':
		return t.choose(Multiline, "(?m:^)", `\A`), false, nil
	case '$':
		return t.choose(Multiline, "(?m:$)", `\Z`), false, nil
	case '.':
		return t.choose(DotAll, "(?s:.)", "."), true, nil
	case '\\':
		return t.escape()
	case '[':
		text, err = t.class()
	case '(':
		text, err = t.group(first)
	default:
		text = literal(r)
	}
	return text, true, err
}

func (t *translator) choose(flag Flags, with, without string) string {
	if t.flags&flag != 0 {
		return with
	}
	return without
}

func (t *translator) group(first bool) (string, error) {
	start := t.at - 1
	if !t.accept("?") {
		return t.capture("", start)
	}
	for _, kind := range []string{":", "=", "!", "<=", "<!", ">"} {
		if t.accept(kind) {
			body, err := t.body(start)
			return "(?" + kind + body + ")", err
		}
	}
	switch {
	case t.accept("#"):
		if _, closed := t.takeUntil(')'); !closed {
			return "", syntaxError("missing ), unterminated comment", start)
		}
		return "", nil
	case t.accept("P<"):
		name, _ := t.takeUntil('>')
		if !isIdentifier(name) {
			return "", syntaxError("bad character in group name '"+name+"'", start+4)
		} else if groupIndex(t.names, name) >= 0 {
			return "", syntaxError("redefinition of group name '"+name+"'", start+4)
		}
		return t.capture(name, start)
	case t.accept("P="):
		name, _ := t.takeUntil(')')
		return t.backreference(name, start+4)
	case t.accept("("):
		name, _ := t.takeUntil(')')
		number, err := t.groupNumber(name, start+3)
		if err != nil {
			return "", err
		}
		body, err := t.body(start)
		return fmt.Sprintf("(?(%d)%s)", number, body), err
	}
	return t.flagGroup(start, first)
}

func (t *translator) capture(name string, start int) (string, error) {
	t.open, t.names = append(t.open, len(t.names)), append(t.names, name)
	body, err := t.body(start)
	t.open = t.open[:len(t.open)-1]
	return "(" + body + ")", err
}

func (t *translator) body(start int) (string, error) {
	if t.depth++; t.depth > maxNesting {
		return "", syntaxError(fmt.Sprintf("groups nested more than %d deep", maxNesting), start)
	}
	body, err := t.alternatives()
	if t.depth--; err == nil && !t.accept(")") {
		err = syntaxError("missing ), unterminated subpattern", start)
	}
	return body, err
}

func (t *translator) groupNumber(name string, position int) (int, error) {
	number, err := strconv.Atoi(name)
	if err != nil {
		if number = groupIndex(t.names, name); number < 0 {
			return 0, syntaxError("unknown group name '"+name+"'", position)
		}
	}
	if number < 1 || number >= len(t.names) {
		return 0, syntaxError("invalid group reference "+name, position)
	}
	return number, nil
}

func (t *translator) backreference(name string, position int) (string, error) {
	number, err := t.groupNumber(name, position)
	if slices.Contains(t.open, number) {
		err = syntaxError("cannot refer to an open group", position)
	}
	return fmt.Sprintf(`(?:\%d)`, number), err
}

func (t *translator) flagLetters() Flags {
	const letters = "imsxau" // in the order of the Flags; u is the default and changes nothing
	var flags Flags
	for _, letter := range t.take(len(t.src), func(r rune) bool { return strings.ContainsRune(letters, r) }) {
		flags |= 1 << strings.IndexRune(letters, letter)
	}
	return flags
}

func (t *translator) flagGroup(start int, first bool) (string, error) {
	on, off := t.flagLetters(), Flags(0)
	if on != 0 && t.accept(")") {
		if !first {
			return "", syntaxError("global flags not at the start of the expression", start)
		}
		t.flags |= on
		return "", nil
	}
	if t.accept("-") {
		off = t.flagLetters()
	}
	if on|off == 0 || !t.accept(":") {
		return "", syntaxError("unknown extension "+string(t.src[start+1:min(t.at+1, len(t.src))]), start+1)
	}
	outer := t.flags
	defer func() { t.flags = outer }()
	t.flags = (outer | on) &^ off
	body, err := t.body(start)
	return t.scoped(body), err
}

func isDigit(r rune) bool  { return r >= '0' && r <= '9' }
func isOctal(r rune) bool  { return r >= '0' && r <= '7' }
func isLetter(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' }
func isHex(r rune) bool    { return isDigit(r) || r|0x20 >= 'a' && r|0x20 <= 'f' }

func isIdentifier(name string) bool {
	foreign := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return name != "" && !isDigit(rune(name[0])) && !strings.ContainsFunc(name, foreign)
}
