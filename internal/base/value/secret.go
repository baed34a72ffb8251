package value

// Span is a secret stretch of a string.
type Span struct {
	Start, End int
	Marks      Marks
}

// joined says which stretches of a text are secret. It holds only while the string still is that text.
type joined struct {
	text  string
	spans []Span
}

// SecretOnlyIn returns s with a note that nothing outside the spans, which are in order, is secret.
func (s Str) SecretOnlyIn(spans []Span) Str {
	s.origin = &origin{pos: s.Pos(), joined: &joined{s.S, spans}}
	return s
}

// SecretSpans returns the secret stretches of s: all of it, unless it was joined from parts.
func (s Str) SecretSpans() []Span {
	switch {
	case !s.Marks.Has(Secret) || s.S == "":
		return nil
	case s.origin != nil && s.origin.joined != nil && s.origin.joined.text == s.S:
		return s.origin.joined.spans
	}
	return []Span{{0, len(s.S), s.Marks & Secret}}
}
