// Package configparser reads and writes INI text as Python's configparser does with its usual settings.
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

// File holds options as text under their names in lower case, in the order of the file. Comments are not kept.
type File struct {
	Defaults *value.Dict
	// Sections maps the name of each other section to its own options.
	Sections *value.Dict
}

// Options returns a section's options together with those that it inherits.
func (f File) Options(section string) *value.Dict {
	return f.Defaults.Copy().Update(f.Sections.Dict(section))
}

// Parse reads text, which its errors call source.
func Parse(source, text string) (File, error) {
	var (
		f                    = File{value.NewDict(), value.NewDict()}
		section              *value.Dict
		sectionName          string
		option, gap          string // the option that an indented line continues, and the line ends since its last line
		optionIndent, number int
	)
	for raw := range strings.Lines(lineEnds("\n").Replace(strings.TrimPrefix(text, "\ufeff"))) {
		number++
		line := strings.TrimSpace(raw)
		indent := utf8.RuneCountInString(strings.TrimSuffix(raw, strings.TrimLeftFunc(raw, unicode.IsSpace)))
		closing, separator := strings.LastIndexByte(line, ']'), strings.IndexAny(line, "=:")
		switch {
		case line == "":
			gap += "\n"
		case line[0] == '#' || line[0] == ';':
		case option != "" && indent > optionIndent:
			section.Set(option, value.String(section.Text(option)+gap+line))
			gap = "\n"
		case line[0] == '[' && closing > 1:
			if sectionName, section, option = line[1:closing], f.Defaults, ""; f.Sections.Has(sectionName) {
				return f, fmt.Errorf("While reading from %s [line %2d]: section %s already exists", quote(source), number, quote(sectionName))
			} else if sectionName != Default {
				section = value.NewDict()
				f.Sections.Set(sectionName, section)
			}
		case section == nil:
			return f, fmt.Errorf("File contains no section headers.\nfile: %s, line: %d\n%s", quote(source), number, quote(raw))
		case separator < 1:
			return f, fmt.Errorf("Source contains parsing errors: %s\n\t[line %2d]: %s", quote(source), number, quote(raw))
		default:
			if option, optionIndent, gap = strings.ToLower(strings.TrimSpace(line[:separator])), indent, "\n"; section.Has(option) {
				return f, fmt.Errorf("While reading from %s [line %2d]: option %s in section %s already exists",
					quote(source), number, quote(option), quote(sectionName))
			}
			section.Set(option, value.String(strings.TrimSpace(line[separator+1:])))
		}
	}
	return f, nil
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
