package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
)

type iniArgs struct {
	Path           module.Path        `arg:"path,required" alias:"dest"`
	Section        string             `arg:"section"`
	SectionHas     []*value.Dict      `arg:"section_has_values"`
	Option         string             `arg:"option"`
	Value          module.Opt[string] `arg:"value"`
	Values         []string           `arg:"values"`
	State          string             `arg:"state" default:"present" oneof:"absent,present"`
	Exclusive      bool               `arg:"exclusive" default:"true"`
	NoExtraSpaces  bool               `arg:"no_extra_spaces" default:"false"`
	IgnoreSpaces   bool               `arg:"ignore_spaces" default:"false"`
	AllowNoValue   bool               `arg:"allow_no_value" default:"false"`
	ModifyInactive bool               `arg:"modify_inactive_option" default:"true"`
	Backup         bool               `arg:"backup" default:"false"`
	Create         bool               `arg:"create" default:"true"`
	Follow         bool               `arg:"follow" default:"false"`
	fileops.Attrs
}

func (iniArgs) Rules() module.Rules { return module.Rules{Exclusive: [][]string{{"value", "values"}}} }

// iniCondition is an item of section_has_values.
type iniCondition struct {
	Option string             `arg:"option,required"`
	Value  module.Opt[string] `arg:"value"`
	Values []string           `arg:"values"`
}

func (iniCondition) Rules() module.Rules { return iniArgs{}.Rules() }

// INIFile is community.general.ini_file.
func INIFile() *module.Module {
	return define("community.general.ini_file", planINI).LooksAhead().OnlyWritesFiles()
}

func planINI(ctx context.Context, o *fileops.Ops, a iniArgs) (module.Plan, error) {
	e, err := newINIEditor(a)
	if err != nil {
		return module.Plan{}, err
	}
	file := target{Path: a.Path, Backup: a.Backup, Encoding: "utf-8", Attrs: a.Attrs}
	if a.Follow {
		file.Path = module.Path(fileops.Followed(o.Locate(a.Path)))
	}
	if o.Check {
		file.Attrs = fileops.Attrs{} // Ansible's module does not predict their change
	}
	d, err := file.read(o)
	if err != nil {
		return module.Plan{}, err
	}
	if !d.exists && !a.Create {
		return module.Plan{}, module.Failf("Destination %s does not exist!", file.Path).Set("rc", 257)
	}
	d.Path, d.keepLink, d.text = a.Path, false, fileops.UnixNewlines(strings.TrimPrefix(d.text, "\ufeff"))
	text := e.apply(d.text)
	edited := e.msg != "" || d.text != withNewline(d.text)
	return d.plan(ctx, text, edited, func(s *saved) any {
		return editResult{Msg: cmp.Or(e.msg, "OK"), Diff: d.contentDiff(text), Backup: s.Backup, Path: string(a.Path)}
	})
}

type iniEditor struct {
	iniArgs
	conditions []iniCondition
	// pending are the values that no line has yet.
	pending []string
	// msg says what was last changed.
	msg string
}

func newINIEditor(a iniArgs) (*iniEditor, error) {
	e := &iniEditor{iniArgs: a, conditions: make([]iniCondition, len(a.SectionHas))}
	for i, given := range a.SectionHas {
		condition := &e.conditions[i]
		if err := module.Bind("community.general.ini_file", given, condition); err != nil {
			return nil, fmt.Errorf("%w found in section_has_values", err)
		}
		if condition.Value.Set {
			condition.Values = []string{condition.Value.Value}
		}
	}
	if a.Value.Set {
		a.Values = []string{a.Value.Value}
	}
	if e.expect(a.Values); a.State == "present" && !a.AllowNoValue && len(e.pending) == 0 {
		return nil, errors.New("Parameter 'value(s)' must be defined if state=present and allow_no_value=False.")
	}
	return e, nil
}

func (e *iniEditor) expect(values []string) {
	for _, v := range values {
		if !slices.Contains(e.pending, v) {
			e.pending = append(e.pending, v)
		}
	}
}

// setting is a line that sets an option, or would if it were not a comment.
type setting struct {
	value     string
	commented bool
}

func parseSetting(line, option string) (setting, bool) {
	text := strings.TrimLeft(strings.TrimSuffix(line, "\n"), " \t")
	commented := text != "" && (text[0] == '#' || text[0] == ';') && !strings.HasPrefix(text, option)
	if commented {
		text = strings.TrimLeft(text[1:], " \t")
	}
	rest, named := strings.CutPrefix(text, option)
	rest = strings.TrimLeft(rest, " \t")
	content, assigned := strings.CutPrefix(rest, "=")
	return setting{strings.TrimLeft(content, " \t"), commented}, named && (assigned || rest == "")
}

func (e *iniEditor) apply(text string) string {
	lines := splitLines(withNewline(cmp.Or(text, "\n")))
	start, end, found := e.findSection(lines)
	switch {
	case !found && e.State == "present":
		lines = append(lines, e.newSection()...)
	case !found:
	case e.State == "absent":
		lines = slices.Concat(lines[:start], e.remove(slices.Clone(lines[start:end])), lines[end:])
	case e.Option != "":
		lines = slices.Concat(lines[:start], e.set(slices.Clone(lines[start:end])), lines[end:])
	}
	return strings.Join(lines, "")
}

// findSection returns the lines of the first section that fits, with its heading.
// With no name, that is what comes before any heading.
func (e *iniEditor) findSection(lines []string) (start, end int, found bool) {
	named := e.Section == ""
	for end = 0; end <= len(lines); end++ {
		if end < len(lines) && !strings.HasPrefix(lines[end], "[") {
			continue
		}
		if named && e.satisfies(lines[start:end]) {
			return start, end, true
		}
		if start = end; end < len(lines) {
			rest, ok := strings.CutPrefix(strings.TrimSpace(lines[end][1:]), strings.TrimSpace(e.Section))
			named = e.Section != "" && ok && strings.HasPrefix(strings.TrimSpace(rest), "]")
		}
	}
	return 0, 0, false
}

func (e *iniEditor) satisfies(section []string) bool {
	return !slices.ContainsFunc(e.conditions, func(c iniCondition) bool {
		return !slices.ContainsFunc(section, func(line string) bool {
			s, ok := parseSetting(line, c.Option)
			return ok && (len(c.Values) == 0 || slices.Contains(c.Values, s.value))
		})
	})
}

func (e *iniEditor) assignments(option string, values ...string) (lines []string) {
	operator := " = "
	if e.NoExtraSpaces {
		operator = "="
	}
	for _, v := range values {
		lines = append(lines, option+operator+v+"\n")
	}
	if len(values) == 0 && e.AllowNoValue {
		return []string{option + "\n"}
	}
	return lines
}

func (e *iniEditor) newSection() []string {
	lines := []string{"[" + e.Section + "]\n"}
	for _, c := range e.conditions {
		if c.Option != e.Option {
			lines = append(lines, e.assignments(c.Option, c.Values...)...)
		} else if !e.Exclusive {
			e.expect(c.Values)
		}
	}
	if e.Option == "" {
		e.msg = "only section added"
		return lines
	}
	e.msg = "section and option added"
	return append(lines, e.assignments(e.Option, e.pending...)...)
}

func (e *iniEditor) remove(section []string) []string {
	if e.Option == "" {
		if len(section) > 0 {
			e.msg = "section removed"
		}
		return nil
	}
	return slices.DeleteFunc(section, func(line string) bool {
		s, ok := parseSetting(line, e.Option)
		doomed := ok && !s.commented && (e.Exclusive || slices.Contains(e.pending, s.value))
		if doomed {
			e.msg = "option changed"
		}
		return doomed
	})
}

// set first keeps the lines that have a wanted value. If exclusive, it then reuses or drops the option's
// other lines. What is still pending goes after the section's last setting.
func (e *iniEditor) set(section []string) []string {
	others, bare := e.keepMatching(section)
	for _, i := range others {
		if !e.Exclusive || e.AllowNoValue {
			break
		}
		if len(e.pending) == 0 {
			section[i], e.msg = "", "option changed"
			continue
		}
		e.rewrite(&section[i], e.assignments(e.Option, e.pending[0])[0])
		e.pending = e.pending[1:]
	}
	added := e.assignments(e.Option, e.pending...)
	if len(added) == 0 || len(e.pending) == 0 && bare {
		return section
	}
	at := len(section)
	for at > 0 && isBlankOrComment(section[at-1]) {
		at--
	}
	e.msg = "option added"
	return slices.Insert(section, at, added...)
}

// keepMatching returns the option's lines that have no wanted value, and whether it is now there without one.
func (e *iniEditor) keepMatching(section []string) (others []int, bare bool) {
	for i, line := range section {
		s, ok := parseSetting(line, e.Option)
		if !ok || s.commented && !e.ModifyInactive {
			continue
		}
		wanted := slices.Index(e.pending, s.value)
		switch {
		case len(e.pending) == 0 && e.AllowNoValue:
			e.rewrite(&section[i], e.Option+"\n")
			return others, true
		case wanted < 0:
			others = append(others, i)
			continue
		case s.value == "" && e.AllowNoValue:
			e.rewrite(&section[i], e.Option+"\n")
			bare = true
		default:
			e.rewrite(&section[i], e.assignments(e.Option, s.value)[0])
		}
		e.pending = slices.Delete(e.pending, wanted, wanted+1)
	}
	return others, bare
}

func (e *iniEditor) rewrite(line *string, wanted string) {
	old, _ := parseSetting(*line, e.Option)
	fresh, _ := parseSetting(wanted, e.Option)
	if *line != wanted && !(e.IgnoreSpaces && old == fresh) {
		*line, e.msg = wanted, "option changed"
	}
}

func isBlankOrComment(line string) bool {
	line = strings.TrimLeft(line, " \t\n")
	return line == "" || line[0] == '#' || line[0] == ';'
}
