package edit

import (
	"context"
	"fmt"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/py/pyregex"
)

type replaceArgs struct {
	target
	Regexp  string `arg:"regexp,required"`
	Replace string `arg:"replace" default:""`
	After   string `arg:"after"`
	Before  string `arg:"before"`
}

// Replace is ansible.builtin.replace.
func Replace() *module.Module {
	return define("ansible.builtin.replace", planReplace).LooksAhead().OnlyWritesFiles("validate")
}

func planReplace(ctx context.Context, o *fileops.Ops, a replaceArgs) (module.Plan, error) {
	d, err := a.read(o)
	if err != nil {
		return module.Plan{}, err
	}
	if !d.exists {
		return module.Plan{}, d.missing("Path")
	}
	d.readAsText()
	var m matcher
	result := editResult{RC: new(0)}
	start, end := 0, len(d.text)
	if pattern := a.sectionPattern(); pattern != "" {
		section := m.compile("before or after", pattern, pyregex.DotAll)
		var match *pyregex.Match
		if !a.lacksBefore(d.text) {
			match = m.search(section, d.text)
		}
		if match == nil {
			result.Msg = "Pattern for before/after params did not match the given file: " + pattern
			return module.Report(result), m.err
		}
		start, end = match.Span(section.GroupIndex("subsection"))
	}
	re := m.compile("regexp", a.Regexp, pyregex.Multiline)
	if m.err != nil {
		return module.Plan{}, m.err
	}
	replaced, count, err := re.Sub(a.Replace, d.text[start:end], 0)
	if err != nil {
		return module.Plan{}, fmt.Errorf("Unable to process replace due to error: %w", err)
	}
	text := d.text[:start] + replaced + d.text[end:]
	if text != d.text {
		if result.Msg = fmt.Sprintf("%d replacements made", count); o.Diff {
			result.Diff = module.Diff{Before: d.text, After: text, BeforeHeader: string(a.Path), AfterHeader: string(a.Path)}
		}
	}
	return d.plan(ctx, text, text != d.text, func(s *saved) any {
		return editResult{RC: result.RC, Msg: s.explain(result.Msg), Diff: result.Diff, Backup: s.Backup}
	})
}

// lacksBefore reports whether `before` is nowhere past the first `after`. The section's own pattern would find that out
// by going through the rest of the file from each place where it can start.
func (a replaceArgs) lacksBefore(text string) bool {
	// An alternative or a flag in `after` reaches into `before`, and so may a group.
	if a.Before == "" || strings.ContainsAny(a.After, "|(") {
		return false
	}
	after, afterErr := pyregex.Compile(a.After, pyregex.DotAll)
	before, beforeErr := pyregex.Compile(a.Before, pyregex.DotAll)
	if afterErr != nil || beforeErr != nil {
		return false
	}
	opening, afterErr := after.Search(text)
	ends, beforeErr := before.FindAll(text)
	if afterErr != nil || beforeErr != nil {
		return false
	}
	return len(ends) == 0 || opening != nil && !strings.Contains(a.Before, "|") && ends[len(ends)-1].End() < opening.Start()
}

// sectionPattern matches the part of the file that `after` and `before` leave to work on.
func (a replaceArgs) sectionPattern() string {
	switch {
	case a.After != "" && a.Before != "":
		return a.After + "(?P<subsection>.*?)" + a.Before
	case a.After != "" || a.Before != "":
		return a.After + "(?P<subsection>.*)" + a.Before
	}
	return ""
}
