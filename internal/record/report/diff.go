package report

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/py/linediff"
	"muster/internal/run/event"
)

// DiffContext is the usual number of unchanged lines around a change.
const DiffContext = 3

func (c *Console) diff(r event.Result) {
	if !r.ShowDiff {
		return
	}
	text := Inert(differ{or(c.DiffContext, DiffContext), c.stateText}.result(r.Data))
	if text == "" {
		return
	}
	for t, line := range diffTones(text) {
		c.painted(c.Colors.paint(t, line))
	}
	c.log(plain, text)
}

// diffTones yields the lines of a diff, without their ends.
func diffTones(text string) iter.Seq2[tone, string] {
	return func(yield func(tone, string) bool) {
		t := plain
		for line := range strings.Lines(text) {
			switch {
			case strings.HasPrefix(line, `\ `): // a remark on the line before
			case strings.HasPrefix(line, "+"):
				t = toneAdded
			case strings.HasPrefix(line, "-"):
				t = toneRemoved
			case strings.HasPrefix(line, "@@"):
				t = toneHunk
			default:
				t = plain
			}
			if !yield(t, strings.TrimSuffix(line, "\n")) {
				return
			}
		}
	}
}

// stateText writes a side of a diff that is data, in the format of results.
func (c *Console) stateText(state *value.Dict) string {
	indent := or(c.Indent, defaultIndent)
	if c.YAMLResults {
		if text, err := yamlResult(state, indent, c.YAMLWidth, c.Pretty == nil || *c.Pretty); err == nil {
			return strings.TrimPrefix(text, "\n") + "\n"
		}
	}
	return jsonState(state, indent)
}

func jsonState(state *value.Dict, indent int) string {
	return encode(state, value.JSONOptions{Indent: indent, SortKeys: true, ASCII: true}) + "\n"
}

// ResultDiff returns the `diff` of a result as text, or "" when it shows no difference.
func ResultDiff(data *value.Dict, context int) string {
	return differ{context, func(state *value.Dict) string { return jsonState(state, defaultIndent) }}.result(data)
}

type differ struct {
	context int
	// state writes a side that is data rather than text.
	state func(*value.Dict) string
}

func (d differ) result(data *value.Dict) string {
	if one := data.Dict("diff"); one != nil {
		return d.one(one)
	}
	var out strings.Builder
	for _, item := range data.List("diff").Items() {
		if one, ok := item.(*value.Dict); ok {
			out.WriteString(d.one(one))
		}
	}
	return out.String()
}

func (d differ) one(diff *value.Dict) string {
	text := ""
	sides := [...]struct{ key, name string }{{"dst", "destination"}, {"src", "source"}}
	for _, side := range sides {
		if diff.Has(side.key + "_binary") {
			text += "diff skipped: " + side.name + " file appears to be binary\n"
		}
	}
	for _, side := range sides {
		if limit := diff.Text(side.key + "_larger"); limit != "" {
			text += "diff skipped: " + side.name + " file size is greater than " + limit + "\n"
		}
	}
	if diff.Has("before") && diff.Has("after") {
		if unified := Unified(d.side(diff, "before"), d.side(diff, "after"), d.context); unified != "" {
			text += unified + "\n"
		}
	}
	return text + diff.Text("prepared")
}

// Side is one of two texts to compare.
type Side struct{ Name, Text string }

func (d differ) side(diff *value.Dict, key string) Side {
	side := Side{Name: key, Text: diff.Text(key)}
	if diff.Has(key + "_header") {
		side.Name += ": " + diff.Text(key+"_header")
	}
	if state := diff.Dict(key); state != nil {
		side.Text = d.state(state)
	}
	return side
}

// Unified returns a unified diff, or "" for equal texts.
func Unified(before, after Side, context int) string {
	if before.Text == after.Text {
		return ""
	}
	a, b := diffLines(before.Text), diffLines(after.Text)
	var out strings.Builder
	write := func(mark string, lines []string) {
		for _, line := range lines {
			out.WriteString(mark)
			out.WriteString(line)
		}
	}
	fmt.Fprintf(&out, "--- %s\n+++ %s\n", before.Name, after.Name)
	if context < 0 {
		context = DiffContext
	}
	for _, hunk := range linediff.Hunks(a, b, context) {
		fmt.Fprintf(&out, "@@ -%s +%s @@\n", lineRange(hunk.A, hunk.AEnd), lineRange(hunk.B, hunk.BEnd))
		done := hunk.A
		for _, change := range hunk.Changes {
			write(" ", a[done:change.A])
			write("-", a[change.A:change.AEnd])
			write("+", b[change.B:change.BEnd])
			done = change.AEnd
		}
		write(" ", a[done:hunk.AEnd])
	}
	return out.String()
}

func diffLines(text string) []string {
	lines := slices.Collect(strings.Lines(text))
	if text != "" && !strings.HasSuffix(text, "\n") {
		lines[len(lines)-1] += "\n\\ No newline at end of file\n"
	}
	return lines
}

func lineRange(start, end int) string {
	switch end - start {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return fmt.Sprint(start + 1)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}
