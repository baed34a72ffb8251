package cmdline

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"muster/internal/host/module/hook"
)

// source is a piece of a task's command. place says where in that command some bytes of it are, if that can be told.
type source struct {
	text  string
	place func(offset, length int) (hook.Place, bool)
}

func (s source) part(from, to int) source {
	to = min(to, len(s.text))
	from = min(from, to)
	return source{s.text[from:to], func(offset, length int) (hook.Place, bool) { return s.at(from+offset, length) }}
}

func (s source) at(offset, length int) (hook.Place, bool) {
	if s.place == nil {
		return hook.Place{}, false
	}
	return s.place(offset, length)
}

// expanded returns the source of a script that the shell has made of s. Quotes and variables have moved its bytes,
// so the third "curl" in the one is taken to be the third in the other, if both have as many.
func (s source) expanded(script string) source {
	return source{script, func(offset, length int) (hook.Place, bool) {
		wanted := script[offset : offset+length]
		pieces, nth := strings.SplitAfter(s.text, wanted), strings.Count(script[:offset], wanted)
		if wanted == "" || len(pieces)-1 != strings.Count(script, wanted) || nth >= len(pieces)-1 {
			return hook.Place{}, false
		}
		return s.at(len(strings.Join(pieces[:nth+1], ""))-length, length)
	}}
}

// word is an argument after expansion.
type word struct {
	text   string
	source source
	// start is where a hook can go in front of the word.
	start *hook.Place
}

func texts(words []word) []string {
	all := make([]string, len(words))
	for i, w := range words {
		all[i] = w.text
	}
	return all
}

// words expands arguments. A lone variable without quotes is split, as the shell splits it.
func (r *reader) words(list []*syntax.Word, s setting) (words []word) {
	for _, written := range list {
		w := word{text: r.text(written.Parts, s), source: s.sourceOf(written)}
		if place, found := w.source.at(0, len(w.source.text)); found {
			w.start = &place
		}
		if _, bare := written.Parts[0].(*syntax.ParamExp); !bare || len(written.Parts) > 1 {
			words = append(words, w)
			continue
		}
		for field := range strings.FieldsSeq(w.text) {
			words, w.start = append(words, word{text: field, start: w.start}), nil
		}
	}
	return words
}

func (s setting) sourceOf(node syntax.Node) source {
	return s.source.part(int(node.Pos().Offset()), int(node.End().Offset()))
}

// The characters before which a backslash is taken out, within double quotes and in a here-document.
const (
	escapedInQuotes   = "$`\"\\"
	escapedInDocument = "$`\\"
)

func (r *reader) text(parts []syntax.WordPart, s setting) string { return r.quoted(parts, "", s) }

func (r *reader) quoted(parts []syntax.WordPart, escaped string, s setting) string {
	var out strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			out.WriteString(unescape(part.Value, escaped))
		case *syntax.SglQuoted:
			out.WriteString(part.Value)
		case *syntax.DblQuoted:
			out.WriteString(r.quoted(part.Parts, escapedInQuotes, s))
		case *syntax.ParamExp:
			out.WriteString(r.parameter(part))
		case *syntax.ProcSubst:
			r.subshell(part.Stmts, s.writingTo(max(toFile, s.arguments)))
			out.WriteString("/dev/fd/63")
		case *syntax.CmdSubst:
			r.subshell(part.Stmts, s.writingTo(max(toVariable, s.arguments)))
			out.WriteString(Hole)
		default:
			out.WriteString(Hole)
		}
	}
	return out.String()
}

// document returns the text of a here-document.
func (r *reader) document(redirect *syntax.Redirect, s setting) string {
	text := s.sourceOf(redirect.Hdoc).text
	if delimiter := redirect.Word.Lit(); delimiter != "" && !strings.Contains(delimiter, `\`) {
		text = r.quoted(redirect.Hdoc.Parts, escapedInDocument, s)
	} else if literal := redirect.Hdoc.Lit(); literal != "" {
		text = literal
	}
	if redirect.Op != syntax.DashHdoc {
		return text
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(strings.TrimLeft(line, "\t"))
	}
	return out.String()
}

func (r *reader) parameter(p *syntax.ParamExp) string {
	if p.Param == nil || p.Excl || p.Length || p.Index != nil || p.Slice != nil || p.Repl != nil || p.Exp != nil {
		return Hole
	}
	if content, set := r.variables[p.Param.Value]; set {
		return content
	}
	return Hole
}

// unescape takes out the backslashes before some characters, or before any if none is given.
func unescape(text, escaped string) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (escaped == "" || strings.IndexByte(escaped, text[i+1]) >= 0) {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}
