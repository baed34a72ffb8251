package drift

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"muster/internal/record/report"
)

// digest stands for a text that is too long to keep for each host. It never leaves the process.
type digest [sha256.Size]byte

func digestOf(texts ...string) (sum digest) {
	hash := sha256.New()
	for _, text := range texts {
		fmt.Fprintln(hash, len(text))
		_, _ = io.WriteString(hash, text)
	}
	hash.Sum(sum[:0])
	return sum
}

// withoutName puts marks where a text has a host's name, in full or short, as a word of its own.
func withoutName(text, host string) string {
	text = replaceWord(text, host, "\x00name")
	if short, _, dotted := strings.Cut(host, "."); dotted {
		if _, err := netip.ParseAddr(host); err != nil {
			text = replaceWord(text, short, "\x00short")
		}
	}
	return text
}

func replaceWord(text, word, mark string) string {
	joins := func(r rune, _ int) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	var out strings.Builder
	done := 0
	for from := 0; word != ""; {
		at := strings.Index(text[from:], word)
		if at < 0 {
			break
		}
		at += from
		if from = at + len(word); !joins(utf8.DecodeLastRuneInString(text[:at])) && !joins(utf8.DecodeRuneInString(text[from:])) {
			out.WriteString(text[done:at] + mark)
			done = from
		}
	}
	return out.String() + text[done:]
}

// The most that is kept of a line, and of one diff. The run's own output has the rest.
const (
	mostText      = 300
	mostDiffLines = 100
)

// clip returns a copy, which lets go of the whole.
func clip(text string) string {
	if len(text) <= mostText {
		return strings.Clone(text)
	}
	return strings.ToValidUTF8(text[:mostText], "") + "..."
}

// head returns the start of a diff.
func head(diff string) string {
	var out strings.Builder
	count := 0
	for line := range strings.Lines(strings.TrimRight(diff, "\n")) {
		if count++; count <= mostDiffLines {
			out.WriteString(clip(strings.TrimSuffix(line, "\n")) + "\n")
		}
	}
	if count > mostDiffLines {
		out.WriteString("[" + report.Count(count-mostDiffLines, "more line") + "]\n")
	}
	return out.String()
}

// distinct sorts names in place, and drops the repeated ones.
func distinct(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}
