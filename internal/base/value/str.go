package value

import "muster/internal/base/diag"

// Marks say what is known about where a string came from.
type Marks uint16

const (
	// Trusted text was written by the user, and is the only text that is ever evaluated as a template.
	Trusted Marks = 1 << iota
	// Unsafe text came from a host, from a lookup or from `!unsafe`.
	Unsafe
	// Withheld text came from a vault or from a password that the user gave.
	Withheld
	// CPU text describes a host's architecture.
	CPU
	// OS text describes a host's operating system.
	OS
	// Identity text is a host's name or address.
	Identity
	// Verbatim text came from a filter such as to_json, so the classic profile does not read it back as data.
	Verbatim
	// Markup is text that a template has escaped for HTML, and does not escape again.
	Markup
	// Unrendered text is a user's template that the classic profile's `hostvars` could not render.
	Unrendered
	// Generated text came from a password that the playbook made, which the user may have no other way to learn.
	Generated
	// Echoed text is what a task returned that repeats a value it was given from a vault. Only that value in it is secret.
	Echoed
	// Bytes is not text, but what `encode` made of some. It counts and compares by the byte.
	Bytes
	// Key text was written as the key of a mapping. A template in it is not rendered there, but once it has become a value.
	Key

	// Secret is either kind of text that is not to be kept.
	Secret = Withheld | Generated
	// Platform is either kind of platform fact.
	Platform = CPU | OS
	// Spreading marks pass from what an expression reads to what it makes.
	Spreading = Unsafe | Secret | Echoed | Platform | Identity
)

// Has reports whether any of the given marks is set.
func (m Marks) Has(marks Marks) bool { return m&marks != 0 }

// Str is a string with its origin. S may hold any bytes. Compare S, never the whole struct.
type Str struct {
	S      string
	origin *origin
	Marks  Marks
}

// origin is the place where a string was written, or the inline vault value that it was decrypted from.
type origin struct {
	pos    diag.Pos
	opened *opened
	joined *joined
}

type opened struct {
	vaulted   Vaulted
	plaintext string
}

// String returns s as data, which is never evaluated.
func String(s string) Str { return Str{S: s} }

// Written returns text that the user wrote at pos, which may be a template.
func Written(s string, pos diag.Pos) Str { return Str{S: s, origin: &origin{pos: pos}, Marks: Trusted} }

// Decrypted returns the plaintext of an inline vault value.
func Decrypted(s string, from Vaulted) Str {
	return Str{S: s, origin: &origin{opened: &opened{from, s}}, Marks: Secret}
}

func (s Str) TypeName() string {
	if s.Marks.Has(Bytes) {
		return "bytes"
	}
	return "str"
}

// Pos returns where the string was written.
func (s Str) Pos() diag.Pos {
	if s.origin == nil {
		return diag.Pos{}
	}
	return s.origin.pos
}

// Vaulted returns the inline vault value of which s is the unchanged plaintext.
func (s Str) Vaulted() (Vaulted, bool) {
	if s.origin == nil || s.origin.opened == nil || s.origin.opened.plaintext != s.S {
		return Vaulted{}, false
	}
	return s.origin.opened.vaulted, true
}

// Unvaulted returns s without its tie to an inline vault value. It stays secret.
func (s Str) Unvaulted() Str {
	if s.origin != nil && s.origin.opened != nil {
		s.origin = nil
	}
	return s
}

// Marked adds marks. Unsafe takes Trusted away.
func (s Str) Marked(marks Marks) Str {
	if s.Marks |= marks; s.Marks.Has(Unsafe) {
		s.Marks &^= Trusted
	}
	return s
}

// Part returns text cut from s, with the same origin and marks.
func (s Str) Part(text string) Str {
	s.S = text
	return s.Unvaulted()
}

// AsString returns the text of a Str.
func AsString(v Value) (string, bool) {
	s, ok := v.(Str)
	return s.S, ok
}

// Mark returns a copy of v with marks added to every string in it, keys aside.
func Mark(v Value, marks Marks) Value {
	return MapStrings(v, func(s Str) Str { return s.Marked(marks) })
}

// MapStrings returns a copy of v with change applied to every string in it, keys aside.
func MapStrings(v Value, change func(Str) Str) Value {
	switch v := v.(type) {
	case Str:
		return change(v)
	case Unknown:
		return v.With(MapStrings(v.Part, change))
	case *List:
		out := &List{items: make([]Value, v.Len()), Pos: v.Pos, Tuple: v.Tuple}
		for i, item := range v.Items() {
			out.items[i] = MapStrings(item, change)
		}
		return out
	case *Dict:
		out := v.Copy()
		for i := range out.entries {
			out.entries[i].value = MapStrings(out.entries[i].value, change)
		}
		return out
	}
	return v
}
