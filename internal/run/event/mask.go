package event

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/credential"
	"muster/internal/base/value"
)

// find returns where text has known secrets, and what looks like a credential.
func (r redactor) find(text string, how search) []credential.Span {
	var spans []credential.Span
	switch {
	case r.audience == trusted || len(text) < minSecret:
		return nil
	case r.audience == asked:
		// A key that `debug` prints may exist nowhere else.
		spans, how.skipShowable = credential.FindInURLs(text), true
	default:
		spans = credential.Find(text)
	}
	if r.echoed != nil {
		spans = r.echoed.find(spans, text, how)
	}
	return r.secrets.find(spans, text, how)
}

// isClean is the short way through for nearly all text of a run without secrets.
func (r redactor) isClean(text string) bool {
	return r.secrets.longest == 0 && r.used.longest == 0 && !credential.MayHold(text)
}

func (r redactor) text(text string) string { return credential.MaskSpans(text, r.find(text, search{})) }

// written masks text that the user wrote.
func (r redactor) written(text string) string {
	return credential.MaskSpans(text, r.find(text, search{skipWordy: true}))
}

// spans returns what is to be masked of s: its secret parts, and what a search finds in the others.
func (r redactor) spans(s value.Str) []credential.Span {
	if r.audience == trusted {
		return nil
	}
	switch echoes := s.Marks.Has(value.Echoed); {
	case echoes && r.echoed == nil && !r.byLooks:
		r.echoed = &r.used
	case !echoes && s.Marks.Has(value.Secret): // it knows its own secret parts
		r.echoed = nil
	}
	found := r.find(s.S, search{skipWordy: s.Marks.Has(value.Trusted) && !r.secrets.is(s.S)})
	if r.byLooks {
		return found
	}
	var marked []credential.Span
	for _, part := range s.SecretSpans() {
		if r.audience == asked && !part.Marks.Has(value.Withheld) {
			found = slices.DeleteFunc(found, func(span credential.Span) bool { return span.Start < part.End && span.End > part.Start })
		} else {
			marked = append(marked, credential.Span{Start: part.Start, End: part.End})
		}
	}
	return append(found, marked...)
}

func (r redactor) dict(d *value.Dict) *value.Dict {
	masked, _ := r.value(d)
	return masked.(*value.Dict)
}

func (r redactor) value(v value.Value) (masked value.Value, changed bool) {
	switch v := v.(type) {
	case value.Str:
		if !v.Marks.Has(value.Secret) && r.isClean(v.S) {
			break
		}
		if spans := r.spans(v); len(spans) > 0 {
			return value.Str{S: credential.MaskSpans(v.S, spans), Marks: v.Marks & value.Unsafe}, true
		}
	case value.Int, value.BigInt:
		if r.secrets.longest > 0 {
			if digits := value.Text(v); len(digits) >= minValue && r.text(digits) == Mask {
				return value.String(Mask), true
			}
		}
	case *value.List:
		return r.items(v)
	case *value.Dict:
		return r.entries(v)
	}
	return v, false
}

func (r redactor) items(list *value.List) (value.Value, bool) {
	hasKey := false
	masked, changed := list.Map(func(item value.Value) (value.Value, bool) {
		hasKey = hasKey || r.audience == kept && opensKey(item)
		return r.value(item)
	})
	if hasKey {
		masked, _ = withoutKeyLines(list).Map(r.value)
	}
	return masked, changed || hasKey
}

func opensKey(v value.Value) bool {
	line, _ := value.AsString(v)
	return strings.HasSuffix(line, "-----") && strings.Contains(line, "PRIVATE KEY") && !strings.Contains(line, "\n")
}

// withoutKeyLines masks the private keys in a list of lines, such as stdout_lines.
func withoutKeyLines(list *value.List) *value.List {
	items, inside := slices.Clone(list.Items()), false
	for i, item := range items {
		if opensKey(item) {
			inside = strings.Contains(value.Text(item), "-----BEGIN ")
		} else if inside {
			items[i] = value.String(Mask)
		}
	}
	return value.NewList(items...)
}

// entries keeps every entry in its place. Keys that are equal once masked are numbered.
func (r redactor) entries(d *value.Dict) (value.Value, bool) {
	var out *value.Dict
	done := 0
	for key, item := range d.All() {
		name, _ := value.AsString(key)
		maskedName := r.key(key)
		item, changed := r.entry(d, name, item)
		if out == nil && (changed || maskedName != name) {
			out = firstEntries(d, done)
		}
		if done++; out == nil {
			continue
		}
		if maskedName != name {
			key = value.String(maskedName)
			for n := 2; out.HasKey(key) || d.HasKey(key); n++ {
				key = value.String(fmt.Sprintf("%s (%d)", maskedName, n))
			}
		}
		out.SetKey(key, item)
	}
	if out == nil {
		return d, false
	}
	return out, true
}

func (r redactor) entry(of *value.Dict, name string, item value.Value) (value.Value, bool) {
	if name == "diff" {
		return r.diff(item)
	}
	if whole, isLines := strings.CutSuffix(name, "_lines"); isLines && of.List(name).Len() > 0 && r.secrets.longest > 0 {
		if lines, ok := r.linesOf(of, whole); ok {
			return lines, true
		}
	}
	return r.value(item)
}

// linesOf masks stdout_lines and its like by way of the whole text, since a secret's short lines are not known apart.
func (r redactor) linesOf(result *value.Dict, name string) (lines *value.List, ok bool) {
	v, _ := result.Get(name)
	text, _ := v.(value.Str)
	spans := r.spans(text)
	if !slices.ContainsFunc(spans, func(span credential.Span) bool { return strings.Contains(text.S[span.Start:span.End], "\n") }) {
		return nil, false
	}
	lines = value.NewList()
	for line := range strings.Lines(maskLines(text.S, spans)) {
		lines.Append(value.String(strings.TrimRight(line, "\r\n")))
	}
	return lines, true
}

// key masks the text of a key. Keys are names, even those of a vault file, so it goes by the search alone.
func (r redactor) key(key value.Value) string {
	name, _ := value.AsString(key)
	if r.isClean(name) {
		return name
	}
	return credential.MaskSpans(name, slices.DeleteFunc(r.find(name, search{}), func(span credential.Span) bool {
		return span.End-span.Start < minWord && isWord(name[span.Start:span.End])
	}))
}

func firstEntries(d *value.Dict, count int) *value.Dict {
	out := value.NewDictSize(d.Len())
	for key, item := range d.All() {
		if out.Len() == count {
			break
		}
		out.SetKey(key, item)
	}
	return out
}

// assigned returns the literals that text gives to the names of credentials, apart from the harmless ones.
func assigned(text string) []credential.Span {
	return slices.DeleteFunc(credential.Assigned(text), func(span credential.Span) bool {
		return credential.Harmless(strings.Trim(text[span.Start:span.End], `"',;`))
	})
}

// maskLines masks the spans a line at a time, so that every line keeps its number.
func maskLines(text string, spans []credential.Span) string {
	var parts []credential.Span
	for _, span := range spans {
		at := span.Start
		for line := range strings.Lines(text[span.Start:span.End]) {
			if content := strings.TrimRight(line, "\r\n"); content != "" {
				parts = append(parts, credential.Span{Start: at, End: at + len(content)})
			}
			at += len(line)
		}
	}
	return credential.MaskSpans(text, parts)
}
