package py

import "muster/internal/value"

// AppendSecrets adds to spans the secret parts of s, which has been put at an offset in a longer text.
func AppendSecrets(spans []value.Span, s value.Str, offset int) []value.Span {
	for _, span := range s.SecretSpans() {
		spans = append(spans, value.Span{Start: span.Start + offset, End: span.End + offset, Marks: span.Marks})
	}
	return spans
}

// SecretIn returns s, of which only the spans are secret if there are any.
func SecretIn(s value.Str, spans []value.Span) value.Str {
	if len(spans) == 0 {
		return s
	}
	return s.SecretOnlyIn(spans)
}
