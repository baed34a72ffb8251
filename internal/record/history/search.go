package history

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"muster/internal/record/report"
)

// fold makes texts equal that differ only in case, or in how Unicode composes them.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	return norm.NFKC.String(cases.Fold().String(norm.NFKC.String(text)))
}

// searchWords splits what a user looks for.
func searchWords(search string) []string {
	const mostWords = 100
	words := strings.Fields(fold(report.InertLine(search)))
	return words[:min(len(words), mostWords)]
}

// mention narrows a list of runs to those that have a word.
func (c *conditions) mention(word string) {
	// A run's number is never 0.
	number, _ := strconv.ParseUint(strings.TrimPrefix(word, "#"), 10, 63)
	c.add(true, "(id = ? OR instr(words, ?) OR EXISTS (SELECT 1 FROM words w WHERE w.run = runs.id AND instr(w.words, ?)))",
		int64(number), []byte(word), []byte(word))
}

func hasAll(text string, words []string) bool {
	text = fold(text)
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// words are those of a run's own row.
func (r Run) words() []byte {
	return []byte(fold(strings.Join(append([]string{r.Name, r.Playbook, r.Command, r.User, r.Controller}, r.Labels...), " ")))
}

// vocabulary collects the words of a run's plays, tasks, hosts and failures. With each only once, a search reads little even of a large run.
type vocabulary struct {
	seen  map[string]bool
	fresh []byte
}

func (v *vocabulary) add(text string) {
	if v.seen == nil {
		v.seen = map[string]bool{}
	}
	for word := range strings.FieldsSeq(fold(text)) {
		if !v.seen[word] {
			v.seen[word], v.fresh = true, append(append(v.fresh, word...), ' ')
		}
	}
}

// take returns the words that are new since the last call.
func (v *vocabulary) take() (fresh []byte) {
	fresh, v.fresh = v.fresh, nil
	return fresh
}

// headline is the part of an error that is searched.
func headline(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
