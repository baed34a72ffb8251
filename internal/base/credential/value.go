package credential

import (
	"slices"
	"strings"

	"muster/internal/base/value"
)

// MaskNamed returns v, which has the given name, with Mask in place of every value that has a credential's name,
// whatever it holds. It suits what is only shown.
func MaskNamed(name string, v value.Value) value.Value {
	v, _ = walk(Name(name), v, func(value.Value) (value.Value, bool) { return value.String(Mask), true })
	return v
}

// ChangeNamed returns v, which has the given name, with change applied to every text that has a credential's name and
// is not Harmless. It suits data that keeps its shape, and whose other texts must stay readable.
func ChangeNamed(name string, v value.Value, change func(value.Str) value.Str) value.Value {
	v, _ = walk(Name(name), v, func(named value.Value) (value.Value, bool) {
		if text, ok := named.(value.Str); ok && !Harmless(text.S) {
			return change(text), true
		}
		return nil, false
	})
	return v
}

// MarkNamed is ChangeNamed that adds marks.
func MarkNamed(name string, v value.Value, marks value.Marks) value.Value {
	return ChangeNamed(name, v, func(text value.Str) value.Str { return text.Marked(marks) })
}

// NamedNumbers returns the whole numbers in v that have a credential's name and are long enough to be searched for.
// They cannot be marked.
func NamedNumbers(v value.Value) (texts []string) {
	walk(false, v, func(named value.Value) (value.Value, bool) {
		switch named.(type) {
		case value.Int, value.BigInt:
			if text := value.Text(named); len(text) >= 4 {
				texts = append(texts, text)
			}
		}
		return nil, false
	})
	return texts
}

// walk offers replace each value that has a credential's name, and looks inside those that it leaves.
// The items of a list have the list's name. Only what changes is copied.
func walk(named bool, v value.Value, replace func(value.Value) (value.Value, bool)) (_ value.Value, changed bool) {
	if named {
		if replacement, ok := replace(v); ok {
			return replacement, true
		}
	}
	switch v := v.(type) {
	case *value.List:
		out := v
		for i, item := range v.Items() {
			if item, changed := walk(named, item, replace); changed {
				if out == v {
					out = value.NewList(slices.Clone(v.Items())...)
					out.Pos, out.Tuple = v.Pos, v.Tuple
				}
				out.Items()[i] = item
			}
		}
		return out, out != v
	case *value.Dict:
		out := v
		for key, item := range v.All() {
			if item, changed := walk(Name(value.Text(key)), item, replace); changed {
				if out == v {
					out = v.Copy()
				}
				out.SetKey(key, item)
			}
		}
		return out, out != v
	}
	return v, false
}

// Keyword reports whether text only says yes, no or nothing.
func Keyword(text string) bool {
	return len(text) <= len("disabled") &&
		slices.Contains([]string{"", "true", "false", "yes", "no", "on", "off", "none", "null", "enabled", "disabled"}, strings.ToLower(text))
}

// Harmless reports whether text is no credential although it has the name of one: a switch, the path of a key's file,
// a bare server's address, or what nsswitch.conf has after "passwd:".
func Harmless(text string) bool {
	if scheme, rest, _ := strings.Cut(text, "://"); (scheme == "http" || scheme == "https") && !strings.ContainsAny(strings.TrimSuffix(rest, "/"), "/?@") {
		return true
	}
	return Keyword(text) || slices.ContainsFunc([]string{"/etc/", "/var/", "/opt/", "/usr/", "/home/", "/root/", "/srv/", "/run/", "~/", "files ", "compat "},
		func(start string) bool { return strings.HasPrefix(text+" ", start) })
}
