package py

import (
	"slices"

	"muster/internal/base/value"
)

// AppendSecrets adds to spans the secret parts of s, which has been put at an offset in a longer text.
func AppendSecrets(spans []value.Span, s value.Str, offset int) []value.Span {
	for _, span := range s.SecretSpans() {
		spans = AppendSpan(spans, value.Span{Start: span.Start + offset, End: span.End + offset, Marks: span.Marks})
	}
	return spans
}

// AppendSpan adds a span that starts no earlier than the others. Pieces of a secret that are put together again become one.
func AppendSpan(spans []value.Span, next value.Span) []value.Span {
	if len(spans) > 0 {
		if last := &spans[len(spans)-1]; next.Start < last.End || next.Start == last.End && next.Marks == last.Marks {
			last.End, last.Marks = max(last.End, next.End), last.Marks|next.Marks
			return spans
		}
	}
	return append(spans, next)
}

// SecretIn returns s, of which only the spans are secret if there are any.
func SecretIn(s value.Str, spans []value.Span) value.Str {
	// A note that says nothing new would only cut the tie to an inline vault value.
	if len(spans) == 0 || slices.Equal(spans, s.SecretSpans()) {
		return s
	}
	return s.SecretOnlyIn(spans)
}
