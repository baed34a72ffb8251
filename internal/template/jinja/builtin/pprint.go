package builtin

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"muster/internal/base/value"
	"muster/internal/py"
)

const pageWidth = 80

func prettyPrint(h Host, in value.Value, args py.Args) (value.Value, error) {
	// Whatever has a text is finite, and has nothing undefined in it.
	if _, err := h.Text(in); err != nil {
		return nil, err
	}
	return value.String(pretty(withSortedKeys(in), 0, 0, true)), args.Bind()
}

// PrettyText is pprint as it is on Ansible's lazy lists and dicts, which it neither sorts nor folds.
func PrettyText(h Host, in value.Value, args py.Args) (value.Value, error) {
	if is[value.Str](in) {
		return prettyPrint(h, in, args)
	}
	return toString(h, in, args)
}

func withSortedKeys(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.List:
		out := value.NewList()
		out.Tuple = v.Tuple
		for _, item := range v.Items() {
			out.Append(withSortedKeys(item))
		}
		return out
	case *value.Dict:
		keys, out := v.Keys(), value.NewDictSize(v.Len())
		slices.SortStableFunc(keys, func(a, b value.Value) int {
			order, _ := py.Order(a, b)
			return cmp.Or(order, strings.Compare(a.TypeName(), b.TypeName()))
		})
		for _, key := range keys {
			item, _ := v.GetKey(key)
			out.SetKey(key, withSortedKeys(item))
		}
		return out
	}
	return v
}

func width(s string) int { return utf8.RuneCountInString(s) }

// pretty lays v out from column indent, leaving room for the brackets and commas that follow it.
func pretty(v value.Value, indent, room int, outermost bool) string {
	flat := value.Repr(v)
	if width(flat) <= pageWidth-indent-room {
		return flat
	}
	var parts []string
	roomAfter := func(count int) int {
		if len(parts) == count-1 {
			return room + 1
		}
		return 1
	}
	switch v := v.(type) {
	case value.Str:
		return prettyText(v.S, indent, room, outermost)
	case *value.List:
		for _, item := range v.Items() {
			parts = append(parts, pretty(item, indent+1, roomAfter(v.Len()), false))
		}
		if v.Tuple && v.Len() == 1 {
			parts[0] += ","
		}
	case *value.Dict:
		for key, item := range v.All() {
			label := value.Repr(key) + ": "
			parts = append(parts, label+pretty(item, indent+1+width(label), roomAfter(v.Len()), false))
		}
	default:
		return flat
	}
	return flat[:1] + strings.Join(parts, ",\n"+strings.Repeat(" ", indent+1)) + flat[len(flat)-1:]
}

// prettyText cuts a long string into literals that follow one another, at line ends and after spaces.
func prettyText(s string, indent, room int, outermost bool) string {
	if outermost {
		indent, room = indent+1, room+1
	}
	quoted := func(text string) string { return value.Repr(value.String(text)) }
	var pieces []string
	for _, line := range py.SplitLines(s, true) {
		s = s[len(line):]
		piece := ""
		for line != "" {
			rest := strings.TrimLeftFunc(strings.TrimLeftFunc(line, func(r rune) bool { return !py.IsSpace(r) }), py.IsSpace)
			word, limit := line[:len(line)-len(rest)], pageWidth-indent
			if line = rest; line == "" && s == "" {
				limit -= room
			}
			if piece != "" && width(quoted(piece+word)) > limit {
				pieces, piece = append(pieces, quoted(piece)), ""
			}
			piece += word
		}
		pieces = append(pieces, quoted(piece))
	}
	text := cmp.Or(strings.Join(pieces, "\n"+strings.Repeat(" ", indent)), "''")
	if outermost && len(pieces) > 1 {
		return "(" + text + ")"
	}
	return text
}
