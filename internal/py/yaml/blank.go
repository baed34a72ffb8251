package yaml

import (
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// stretch is the tokens of one node, followed by the first one that is not its own.
type stretch []token

type blanking struct {
	hides   func(*value.Dict) bool
	hidden  []stretch
	anchors map[string]stretch
}

// Blank returns the text of src with standIn in the place of each mapping that hides chooses, and of every value
// that such a mapping has through an alias. Everything else stays on its line. It reports whether it chose any.
func Blank(src *diag.Source, standIn string, hides func(*value.Dict) bool) (text string, blanked bool, err error) {
	b := &blanking{hides: hides, anchors: map[string]stretch{}}
	p := parser{Options: Options{DuplicateKeys: "ignore"}, src: src, blanking: b}
	text = plainLines(src.Text)
	if _, err := p.parse(text, true); err != nil {
		return "", false, err
	}
	if len(b.hidden) == 0 {
		return text, false, nil
	}
	b.followAliases()
	var lines [][]rune
	for line := range strings.SplitSeq(text, "\n") {
		lines = append(lines, []rune(line))
	}
	// From the end, so that the columns of what is still to do stay true.
	for _, s := range slices.Backward(b.outermost()) {
		s.blank(lines, standIn)
	}
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = string(line)
	}
	return strings.Join(out, "\n"), true, nil
}

// parsed hears of each node, with the tokens that were left before and after it.
func (b *blanking) parsed(v value.Value, before, after []token) {
	s := stretch(before[:len(before)-len(after)+1])
	if s[0].kind == anchor {
		b.anchors[s[0].text] = s
	} else if s[0].kind == tag && s[1].kind == anchor {
		b.anchors[s[1].text] = s
	}
	if mapping, ok := v.(*value.Dict); ok && b.hides(mapping) {
		b.hidden = append(b.hidden, s)
	}
}

func (b *blanking) followAliases() {
	for i := 0; i < len(b.hidden); i++ {
		for _, t := range b.hidden[i][:len(b.hidden[i])-1] {
			if target, found := b.anchors[t.text]; t.kind == alias && found {
				delete(b.anchors, t.text)
				b.hidden = append(b.hidden, target)
			}
		}
	}
}

func (s stretch) start() mark { return s[0].mark }
func (s stretch) end() mark   { return s[len(s)-1].mark }

func (m mark) compare(other mark) int {
	return slices.Compare([]int32{m.line, m.col}, []int32{other.line, other.col})
}

// outermost returns the hidden stretches that lie in no other, in order.
func (b *blanking) outermost() []stretch {
	slices.SortFunc(b.hidden, func(x, y stretch) int {
		if order := x.start().compare(y.start()); order != 0 {
			return order
		}
		return len(y) - len(x)
	})
	var outer []stretch
	for _, s := range b.hidden {
		if len(outer) == 0 || s.start().compare(outer[len(outer)-1].end()) >= 0 {
			outer = append(outer, s)
		}
	}
	return outer
}

// blank removes all up to the next token, comments included, but for those that head what comes next.
func (s stretch) blank(lines [][]rune, standIn string) {
	first, last := int(s.start().line)-1, int(s.end().line)-1
	cut := min(int(s.end().col), len(lines[last]))
	rest := lines[last][cut:]
	head := append(slices.Clone(lines[first][:s.start().col]), []rune(standIn)...)
	if lines[first] = head; first == last {
		lines[first] = append(head, rest...)
		return
	}
	lines[last] = nil
	if len(rest) > 0 {
		lines[last] = append([]rune(strings.Repeat(" ", cut)), rest...)
	}
	heading := len(rest) > 0
	for i := last - 1; i > first; i-- {
		line := string(lines[i])
		text := strings.TrimLeft(line, " ")
		// A quoted scalar may end in a line that looks like a comment.
		outerComment := strings.HasPrefix(text, "#") && len(line)-len(text) <= int(s.end().col) && !strings.ContainsAny(text, `"'`)
		if heading = heading && (text == "" || outerComment); !heading {
			lines[i] = nil
		}
	}
}
