// Package configparser reads and writes INI text as Python's configparser does.
package configparser

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"muster/internal/base/value"
)

// Default is the section from which all others inherit.
const Default = "DEFAULT"

// File holds options as text, in the order of the file. Comments are not kept.
type File struct {
	Defaults *value.Dict
	// Sections maps the name of each other section to its own options.
	Sections *value.Dict
}

// Options returns a section's options together with those that it inherits.
func (f File) Options(section string) *value.Dict {
	return f.Defaults.Copy().Update(f.Sections.Dict(section))
}

// Dialect holds the settings of a parser. Its zero value has the usual ones.
type Dialect struct {
	// CaseSensitive keeps the names of options as they are written.
	CaseSensitive bool
	// AllowNoValue gives None to an option that stands alone.
	AllowNoValue bool
	// Headless files start in a section whose name is empty.
	Headless bool
}

// Fault is what is wrong with a line.
type Fault int

// The faults.
const (
	NoSection Fault = iota
	NoOption
	SecondSection
	SecondOption
)

// Error is worded as Python's.
type Error struct {
	Fault                   Fault
	Line                    int
	Section, Option, source string
	raw                     string
}

func (e *Error) Error() string {
	switch e.Fault {
	case NoSection:
		return fmt.Sprintf("File contains no section headers.\nfile: %s, line: %d\n%s", quote(e.source), e.Line, quote(e.raw))
	case NoOption:
		return fmt.Sprintf("Source contains parsing errors: %s\n\t[line %2d]: %s", quote(e.source), e.Line, quote(e.raw))
	case SecondSection:
		return fmt.Sprintf("While reading from %s [line %2d]: section %s already exists", quote(e.source), e.Line, quote(e.Section))
	default:
		return fmt.Sprintf("While reading from %s [line %2d]: option %s in section %s already exists", quote(e.source), e.Line, quote(e.Option), quote(e.Section))
	}
}

// Parse reads text, which its errors call source.
func Parse(source, text string) (File, error) { return Dialect{}.Parse(source, value.Str{S: text}) }

// Parse gives each value the marks of text.
func (d Dialect) Parse(source string, text value.Str) (File, error) {
	var (
		f            = File{value.NewDict(), value.NewDict()}
		at           = Error{source: source} // its Option is the one that an indented line continues
		section      *value.Dict
		gap          string // the line ends since that option's last line
		optionIndent int
	)
	fail := func(fault Fault) (File, error) {
		at.Fault = fault
		return f, &at
	}
	if d.Headless {
		section = value.NewDict()
		f.Sections.Set("", section)
	}
	for at.raw = range strings.Lines(lineEnds("\n").Replace(strings.TrimPrefix(text.S, "\ufeff"))) {
		at.Line++
		line := strings.TrimSpace(at.raw)
		indent := utf8.RuneCountInString(strings.TrimSuffix(at.raw, strings.TrimLeftFunc(at.raw, unicode.IsSpace)))
		closing, separator := strings.LastIndexByte(line, ']'), strings.IndexAny(line, "=:")
		switch {
		case line == "":
			gap += "\n"
		case line[0] == '#' || line[0] == ';':
		case at.Option != "" && indent > optionIndent:
			section.Set(at.Option, text.Part(section.Text(at.Option)+gap+line))
			gap = "\n"
		case line[0] == '[' && closing > 1:
			if at.Section, section, at.Option = line[1:closing], f.Defaults, ""; f.Sections.Has(at.Section) {
				return fail(SecondSection)
			} else if at.Section != Default {
				section = value.NewDict()
				f.Sections.Set(at.Section, section)
			}
		case section == nil:
			return fail(NoSection)
		case separator == 0 || separator < 0 && !d.AllowNoValue:
			return fail(NoOption)
		default:
			name, content := line, value.None
			if separator > 0 {
				name, content = strings.TrimSpace(line[:separator]), text.Part(strings.TrimSpace(line[separator+1:]))
			}
			if at.Option, optionIndent, gap = d.Fold(name), indent, "\n"; section.Has(at.Option) {
				return fail(SecondOption)
			}
			section.Set(at.Option, content)
		}
	}
	return f, nil
}

// Fold returns the name under which an option is kept.
func (d Dialect) Fold(option string) string {
	if d.CaseSensitive {
		return option
	}
	return strings.ToLower(option)
}

// String is the text to save. The further lines of a value are indented, so that none can pass for an option.
func (f File) String() string {
	var text strings.Builder
	continued := lineEnds("\n\t")
	write := func(name string, options *value.Dict) {
		fmt.Fprintf(&text, "[%s]\n", name)
		for _, option := range options.Names() {
			fmt.Fprintf(&text, "%s = %s\n", option, continued.Replace(options.Text(option)))
		}
		text.WriteString("\n")
	}
	if f.Defaults.Len() > 0 {
		write(Default, f.Defaults)
	}
	for _, name := range f.Sections.Names() {
		write(name, f.Sections.Dict(name))
	}
	return text.String()
}

func lineEnds(with string) *strings.Replacer {
	return strings.NewReplacer("\r\n", with, "\r", with, "\n", with)
}

func quote(text string) string { return value.Repr(value.String(text)) }
