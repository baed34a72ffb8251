package credential

import (
	"slices"
	"strings"
)

// Span is where a credential is in a text.
type Span struct{ Start, End int }

// Find returns the stretches of text that are credentials beyond doubt: the logins and tokens of URLs,
// private keys, and the tokens of well-known services. It is quick on text that has none.
func Find(text string) []Span {
	return findServiceTokens(findPrivateKeys(findURLs(nil, text), text), text)
}

// MayHold reports, at a glance, whether Find could find anything in text.
func MayHold(text string) bool {
	return len(text) >= shortestToken || len(text) > len("a://:b@") && strings.IndexByte(text, ':') >= 0
}

// FindInURLs is Find for the logins and tokens of URLs alone.
func FindInURLs(text string) []Span { return findURLs(nil, text) }

// MaskText returns text without what Find finds.
func MaskText(text string) string { return MaskSpans(text, Find(text)) }

// MaskSource is MaskText that also masks the literal in `name: literal`, `name=literal` and `--name literal` when the
// name is a credential's. It suits playbooks, configuration files and command lines, and may mask too much in prose.
func MaskSource(text string) string { return MaskSpans(text, append(Find(text), Assigned(text)...)) }

// MaskSpans returns text with one Mask for each run of spans, which may overlap. It sorts them.
func MaskSpans(text string, spans []Span) string { return ReplaceSpans(text, spans, Mask) }

// ReplaceSpans is MaskSpans with another placeholder.
func ReplaceSpans(text string, spans []Span, placeholder string) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b Span) int { return a.Start - b.Start })
	var out strings.Builder
	done := 0
	for i, span := range spans {
		if i == 0 || span.Start > done {
			out.WriteString(text[done:span.Start])
			out.WriteString(placeholder)
		}
		done = max(done, span.End)
	}
	return out.String() + text[done:]
}

// findPrivateKeys appends each line of a PEM or OpenPGP private key, so that masking keeps the numbers of lines.
func findPrivateKeys(spans []Span, text string) []Span {
	const begin, dashes = "-----BEGIN ", "-----"
	for done := 0; ; {
		i := strings.Index(text[done:], begin)
		if i < 0 {
			return spans
		}
		done += i + len(begin)
		label, body, _ := strings.Cut(text[done:], dashes)
		if !hasSuffix(label, "PRIVATE KEY", "PRIVATE KEY BLOCK", "Static key V1") {
			continue
		}
		done = len(text) - len(body)
		body, _, closed := strings.Cut(body, dashes+"END ")
		for line := range strings.Lines(body) {
			content := strings.TrimSpace(line)
			// Without an end, this is a key that was cut short, or only a mention of one.
			if !closed && strings.ContainsAny(content, " \"'") {
				break
			}
			if start := done + strings.Index(line, content); literal(content) {
				spans = append(spans, Span{start, start + len(content)})
			}
			done += len(line)
		}
	}
}

// shortestToken is the length of the shortest token or key that is known by its start.
const shortestToken = 24

// findServiceTokens appends the tokens that announce themselves by a prefix.
func findServiceTokens(spans []Span, text string) []Span {
	// Most words are too short to be one, so only every 24th byte starts a closer look.
	for i := shortestToken - 1; i < len(text); i += shortestToken {
		start, end := i, i
		for end < len(text) && isNameByte(text[end]) {
			end++
		}
		for start > 0 && end > i && isNameByte(text[start-1]) {
			start--
		}
		if word := strings.TrimRight(text[start:end], "."); len(word) >= shortestToken {
			for _, prefix := range [...]string{"ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "glrt-", "xoxb-", "xoxp-", "hvs.", "sk_live_", "AGE-SECRET-KEY-"} {
				// After an escaped newline, the word starts with its "n".
				if at := strings.Index(word[:min(len(word), len(prefix)+1)], prefix); at == 0 || at == 1 && start > 0 && text[start-1] == '\\' {
					spans = append(spans, Span{start + at, start + len(word)})
				}
			}
		}
		i = end
	}
	return spans
}

// Assigned returns the literals that text gives to the names of credentials, as `name: literal`, `name=literal` or `--name literal`.
// A block scalar gives each of its lines. Templates, tags, aliases and collections are no literals.
func Assigned(text string) []Span {
	spans := flagValues(text)
	for done := 0; ; {
		i := strings.IndexAny(text[done:], ":=")
		if i < 0 {
			return spans
		}
		sign, before := text[done+i], strings.TrimRight(text[done:done+i], " \t\"'")
		done += i + 1
		start := len(before)
		for start > 0 && isNameByte(before[start-1]) {
			start--
		}
		if !Name(before[start:]) {
			continue
		}
		if span := assignedLiteral(text, done, sign); span.End > span.Start {
			spans, done = append(spans, span), span.End
		} else if sign == ':' {
			spans, done = blockLines(spans, text, done, start-strings.LastIndexByte(text[:start], '\n')-1)
		}
	}
}

// blockLines appends the lines of the YAML block scalar that text[from:] opens, if it does, for a key in the given column.
// It returns where they end.
func blockLines(spans []Span, text string, from, column int) (_ []Span, end int) {
	header, body, _ := strings.Cut(text[from:], "\n")
	if !oneOf(strings.TrimRight(header, "+-\r "), " |", " >") {
		return spans, from
	}
	end = len(text) - len(body)
	for line := range strings.Lines(body) {
		content := strings.TrimSpace(line)
		indent := strings.Index(line, content)
		if content != "" && indent <= column {
			break
		}
		if literal(content) && content[0] != '{' {
			spans = append(spans, Span{end + indent, end + indent + len(content)})
		}
		end += len(line)
	}
	return spans, end
}

// flagValues returns the words that follow a flag such as --password.
func flagValues(text string) (spans []Span) {
	for done := 0; ; {
		i := strings.Index(text[done:], " --")
		if i < 0 {
			return spans
		}
		start := done + i + 1
		for done = start; done < len(text) && isNameByte(text[done]); {
			done++
		}
		if rest := text[done:]; len(rest) > 1 && rest[0] == ' ' && strings.IndexByte(" -|&;<>\\$#", rest[1]) < 0 && Name(text[start:done]) {
			if span := assignedLiteral(text, done+1, '='); span.End > span.Start {
				spans, done = append(spans, span), span.End
			}
		}
	}
}

// assignedLiteral returns the literal that follows a colon or an equals sign, at text[from:].
func assignedLiteral(text string, from int, sign byte) Span {
	line, _, _ := strings.Cut(text[from:], "\n")
	content := strings.TrimLeft(line, " \t")
	start := from + len(line) - len(content)
	switch content = strings.TrimRight(content, " \t\r"); {
	case content == "" || content[0] == '{' || content[0] == '=' || strings.HasPrefix(content, Mask):
		return Span{}
	case content[0] == '"' || content[0] == '\'':
		content = content[:quotedLength(content)]
		if inner := strings.Trim(content, `"'`); inner == "" || inner == Mask || inner[0] == '{' {
			return Span{}
		}
	case sign == '=':
		if i := strings.IndexAny(content, " \t"); i >= 0 && start == from {
			content = content[:i]
		}
	case start == from || strings.IndexByte("!|>#&*[", content[0]) >= 0:
		return Span{}
	}
	return Span{start, start + len(content)}
}

// quotedLength returns the length of the quoted text that line starts with, or of the line if it is not closed.
func quotedLength(line string) int {
	for i := 1; i < len(line); i++ {
		switch {
		case line[i] == '\\' && line[0] == '"', strings.HasPrefix(line[i:], "''") && line[0] == '\'':
			i++
		case line[i] == line[0]:
			return i + 1
		}
	}
	return len(line)
}

func isNameByte(c byte) bool {
	return isLetter(c) || c >= '0' && c <= '9' || c == '_' || c == '-' || c == '.'
}
