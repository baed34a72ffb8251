package jinja

import (
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/py"
)

// Hushed reports whether a no_log task may be what the plugin runs for.
func (c *Call) Hushed() bool { return c.Evaluator.env.Hushed != nil && c.Evaluator.env.Hushed() }

// announce passes on the secret texts among some values, before they can lose their marks.
func (r *run) announce(values ...value.Value) {
	for _, v := range values {
		if s, ok := v.(value.Str); ok && s.Marks.Has(value.Secret) && r.env.OnSecret != nil {
			r.env.OnSecret(s)
		}
	}
}

// named passes on an inline vault value with the name that it was read by, which may say that it is a password.
func (r *run) named(name string, v value.Value) value.Value {
	if s, ok := v.(value.Str); ok && s.Marks.Has(value.Secret) && r.env.OnSecret != nil {
		if _, inline := s.Vaulted(); inline {
			r.env.OnSecret(value.NewDict().Set(name, s))
		}
	}
	return v
}

// whollySecret forgets that only parts of s are secret.
func whollySecret(s value.Str) value.Str {
	if s.S == "" {
		return s
	}
	return py.SecretIn(s, []value.Span{{End: len(s.S), Marks: s.Marks & value.Secret}})
}

// secretWhereQuoted narrows the secret of a text that was made by quoting or joining its operands to the places where
// their secrets are. If one of them cannot be found there, all of the text stays secret.
func (ev *Evaluator) secretWhereQuoted(v value.Value, operands ...value.Value) value.Value {
	made, ok := v.(value.Str)
	if !ok || !made.Marks.Has(value.Secret) {
		return v
	}
	finished, err := (&finisher{ev: ev, forText: true, keepPlaceholders: true}).finish(value.NewList(operands...))
	if err != nil {
		return v
	}
	type part struct {
		text  string
		marks value.Marks
	}
	const mostParts = 256
	counts := map[part]int{}
	value.MapStrings(finished, func(s value.Str) value.Str {
		for _, span := range s.SecretSpans() {
			counts[part{s.S[span.Start:span.End], span.Marks}]++
		}
		return s
	})
	if len(counts) == 0 || len(counts) > mostParts || hasSecretKey(finished) {
		return v
	}
	var spans []value.Span
	for secret, count := range counts {
		found := occurrences(made.S, secret.text, secret.marks)
		if len(found) < count {
			return v
		}
		// "prod" is quoted in ["prod", "production"] once.
		if alone := slices.DeleteFunc(slices.Clone(found), func(span value.Span) bool {
			return span.Start > 0 && py.IsWordRune(rune(made.S[span.Start-1])) || span.End < len(made.S) && py.IsWordRune(rune(made.S[span.End]))
		}); len(alone) == count {
			found = alone
		}
		spans = append(spans, found...)
	}
	slices.SortFunc(spans, func(a, b value.Span) int { return a.Start - b.Start })
	var joined []value.Span
	crumbs := 0
	for _, span := range spans {
		joined = py.AppendSpan(joined, span)
	}
	// A secret that was cut into bits could not be searched for by them.
	for _, span := range joined {
		if span.End-span.Start < 4 {
			crumbs++
		}
	}
	if crumbs > 2 {
		return v
	}
	return py.SecretIn(made, joined)
}

func occurrences(text, part string, marks value.Marks) (spans []value.Span) {
	for done := 0; ; {
		i := strings.Index(text[done:], part)
		if i < 0 {
			return spans
		}
		spans = append(spans, value.Span{Start: done + i, End: done + i + len(part), Marks: marks})
		done += i + len(part)
	}
}

// keyMarks returns the secret marks of the keys in what has been evaluated of v.
func keyMarks(v value.Value, depth int) (marks value.Marks) {
	if !isContainer(v) || depth > value.MaxDepth {
		return 0
	}
	if dict, ok := v.(*value.Dict); ok {
		for _, key := range dict.Keys() {
			s, _ := key.(value.Str)
			marks |= s.Marks & value.Secret
		}
	}
	for element := range value.Evaluated(v) {
		marks |= keyMarks(element, depth+1)
	}
	return marks
}

// hasSecretKey reports whether a secret has been made a key. The keys that a vault file has as it is written are only names.
func hasSecretKey(v value.Value) bool {
	switch v := v.(type) {
	case *value.List:
		return slices.ContainsFunc(v.Items(), hasSecretKey)
	case *value.Dict:
		for key, item := range v.All() {
			if s, _ := key.(value.Str); s.Marks.Has(value.Secret) && !s.Marks.Has(value.Trusted) || hasSecretKey(item) {
				return true
			}
		}
	}
	return false
}
