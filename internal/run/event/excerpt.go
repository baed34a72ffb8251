package event

import (
	"slices"
	"strings"

	"muster/internal/base/credential"
	"muster/internal/base/diag"
)

// nearbyLines is how many lines, on each side of a position, its masked copy has. An excerpt needs fewer.
const nearbyLines = 12

// quotable is a file without what no_log hides. It is searched for known secrets only where it is quoted,
// since a run may learn one with each task.
type quotable struct {
	text string
	// lines has where each starts, and last the length of text.
	lines []int
	// credentials are those that are known by their looks or their names, in order and apart.
	credentials []credential.Span
}

func newQuotable(text string, noLogLines map[int32]bool) *quotable {
	lines := strings.Split(text, "\n")
	hideNoLog(lines, noLogLines)
	q := &quotable{text: strings.Join(lines, "\n"), lines: make([]int, len(lines)+1)}
	for i, line := range lines {
		q.lines[i+1] = min(q.lines[i]+len(line)+1, len(q.text))
	}
	spans := append(credential.Find(q.text), assigned(q.text)...)
	slices.SortFunc(spans, func(a, b credential.Span) int { return a.Start - b.Start })
	for _, span := range spans {
		if n := len(q.credentials); n > 0 && span.Start <= q.credentials[n-1].End {
			q.credentials[n-1].End = max(q.credentials[n-1].End, span.End)
		} else {
			q.credentials = append(q.credentials, span)
		}
	}
	return q
}

// masked returns text[start:end], without any part of a secret that reaches into it.
func (q *quotable) masked(start, end int, known *secrets) string {
	var spans []credential.Span
	add := func(from, to int) {
		if from, to = max(from, start), min(to, end); from < to {
			spans = append(spans, credential.Span{Start: from - start, End: to - start})
		}
	}
	i, _ := slices.BinarySearchFunc(q.credentials, start, func(span credential.Span, start int) int { return span.End - start })
	for ; i < len(q.credentials) && q.credentials[i].Start < end; i++ {
		add(q.credentials[i].Start, q.credentials[i].End)
	}
	for at := max(0, start-known.longest); at < end; at++ {
		add(at, at+known.matchAt(q.text, at, search{skipWordy: true}))
	}
	return maskLines(q.text[start:end], spans)
}

// quoted points into a copy of the lines around a position, which are shown with it.
// They may belong to a no_log task, or set a password.
func (r redactor) quoted(pos diag.Pos) diag.Pos {
	if r.audience == trusted || pos.Src == nil || pos.Src.Secret {
		return pos
	}
	q := r.quotable[pos.Src]
	if q == nil {
		q = newQuotable(pos.Src.Text, r.noLogLines[pos.Path()])
		r.quotable[pos.Src] = q
	}
	count := len(q.lines) - 1
	first, last := max(0, min(int(pos.Line), count)-1-nearbyLines), min(int(pos.Line)+nearbyLines, count)
	pos.Src = &diag.Source{Path: pos.Src.Path, Text: q.masked(q.lines[first], q.lines[last], &r.secrets), LinesBefore: int32(first)}
	return pos
}

// pos is for a position that is only named. Its file's text is left out once that may hold a secret.
func (r redactor) pos(pos diag.Pos) diag.Pos {
	if r.audience != trusted && r.secrets.longest > 0 && pos.Src != nil && !pos.Src.Secret {
		pos.Src = &diag.Source{Path: pos.Src.Path}
	}
	return pos
}

// source returns a file without the secrets that are known.
func (r redactor) source(file *diag.Source) *diag.Source {
	switch {
	case file.Secret:
		return &diag.Source{Path: file.Path, Secret: true}
	case r.audience == trusted || r.secrets.longest == 0:
		return file
	}
	return &diag.Source{Path: file.Path, Text: maskLines(file.Text, r.secrets.find(nil, file.Text, search{skipWordy: true}))}
}
