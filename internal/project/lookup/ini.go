package lookup

import (
	"errors"
	"fmt"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/py/pyregex"
)

type iniOptions struct {
	Type          string      `arg:"type" default:"ini" oneof:"ini,properties"`
	File          string      `arg:"file" default:"ansible.ini"`
	Section       string      `arg:"section" default:"global"`
	Regexp        bool        `arg:"re"`
	Encoding      string      `arg:"encoding"`
	Default       value.Value `arg:"default"`
	CaseSensitive bool        `arg:"case_sensitive"`
	AllowNoValue  bool        `arg:"allow_no_value" alias:"allow_none"`
	Interpolation bool        `arg:"interpolation" default:"true"`
}

const (
	inheritedSection = "DEFAULT"
	maxInterpolation = 10
	maxINIValue      = 1 << 20
)

func iniValue(c call, term string) ([]value.Value, error) {
	var o iniOptions
	key, inline, err := iniTerm(c, term)
	if err == nil {
		err = c.bind(&o, inline)
	}
	if err != nil {
		return nil, err
	}
	text, src, err := c.readText(o.File, o.Encoding)
	if err != nil {
		return nil, err
	}
	sections, err := o.parse(text, src)
	if err != nil {
		return nil, err
	}
	if o.Type == "properties" {
		o.Section = ""
	}
	if sections[o.Section] == nil {
		return nil, fmt.Errorf("No section '%s' in %s", o.Section, o.File)
	}
	entries := sections[inheritedSection].Copy().Update(sections[o.Section])
	if o.Regexp {
		return o.matching(entries, key)
	} else if entries.Has(o.fold(key)) {
		v, err := o.expanded(entries, key, 0)
		return defaults(v), err
	} else if !c.options.Has("default") && o.Default == nil {
		return one(value.String("")), nil
	}
	return defaults(o.Default), nil
}

// iniTerm reads "some key name=some value ...", where the key and the values may hold spaces.
func iniTerm(c call, term string) (key string, options *value.Dict, err error) {
	options = value.NewDict()
	current := ""
	for _, word := range strings.Fields(term) {
		if name, text, ok := strings.Cut(word, "="); ok {
			current = name
			options.Set(name, value.String(text))
		} else if current != "" {
			options.Set(current, value.String(options.Text(current)+" "+word))
		} else {
			key = strings.TrimSpace(key + " " + word)
		}
	}
	if unknown := unknownOptions(options, iniOptions{}); len(unknown) > 0 {
		err = fmt.Errorf("%s is not a valid option.", unknown[0])
	} else if key == "" && options.Len() > 0 {
		err = errors.New(c.Profile.TemplateWording("No key to look up was provided as first term within",
			"No key to lookup was provided as first term with in") + " string inline options: " + term)
	}
	return key, options, err
}

func (o iniOptions) fold(key string) string {
	if o.CaseSensitive {
		return key
	}
	return strings.ToLower(key)
}

// parse follows Python's configparser. The entries of a properties file are in the section "".
func (o iniOptions) parse(text value.Str, src *diag.Source) (map[string]*value.Dict, error) {
	var (
		sections       = map[string]*value.Dict{inheritedSection: value.NewDict()}
		section        *value.Dict
		key, gap       string // the entry that an indented line continues, and the line ends since its last line
		keyIndent, pos = 0, diag.Pos{Src: src}
	)
	if o.Type == "properties" {
		section = value.NewDict()
		sections[""] = section
	}
	for raw := range strings.Lines(strings.TrimPrefix(text.S, byteOrderMark)) {
		pos.Line++
		line, indent := strings.TrimSpace(raw), len(raw)-len(strings.TrimLeft(raw, " \t"))
		closing, separator := strings.LastIndexByte(line, ']'), strings.IndexAny(line, "=:")
		switch {
		case line == "":
			gap += "\n"
		case line[0] == '#' || line[0] == ';':
		case key != "" && indent > keyIndent:
			section.Set(key, text.Part(section.Text(key)+gap+line))
			gap = "\n"
		case line[0] == '[' && closing > 1:
			name := line[1:closing]
			if sections[name] == nil {
				sections[name] = value.NewDict()
			} else if name != inheritedSection {
				return nil, diag.Errorf(pos, "section '%s' already exists in %s", name, o.File)
			}
			section, key = sections[name], ""
		case section == nil:
			return nil, diag.Errorf(pos, "File contains no section headers: %s", o.File).WithHelp("Add one, or pass type=properties.")
		case separator == 0 || separator < 0 && !o.AllowNoValue:
			return nil, diag.Errorf(pos, "Source contains parsing errors: %s", o.File).WithHelp("Write `key = value`, or pass allow_no_value=true.")
		default:
			name, v := line, value.None
			if separator > 0 {
				name, v = strings.TrimSpace(line[:separator]), text.Part(strings.TrimSpace(line[separator+1:]))
			}
			if key, keyIndent, gap = o.fold(name), indent, "\n"; section.Has(key) {
				return nil, diag.Errorf(pos, "Duplicate option in '%s': '%s' already exists", o.File, key)
			}
			section.Set(key, v)
		}
	}
	return sections, nil
}

func (o iniOptions) matching(entries *value.Dict, pattern string) ([]value.Value, error) {
	re, err := pyregex.Compile(pattern, 0)
	if err != nil {
		return nil, err
	}
	var found []value.Value
	for _, key := range entries.Names() {
		m, err := re.Match(key)
		if m != nil {
			var v value.Value
			v, err = o.expanded(entries, key, 0)
			found = append(found, v)
		}
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// expanded returns an entry with each %(name)s replaced.
func (o iniOptions) expanded(entries *value.Dict, key string, depth int) (value.Value, error) {
	v, found := entries.Get(o.fold(key))
	text, isText := v.(value.Str)
	if !found || depth > maxInterpolation {
		return nil, fmt.Errorf("Bad value substitution in %s: '%s' is missing, or refers to itself", o.File, key)
	} else if !isText || !o.Interpolation {
		return v, nil
	}
	var out strings.Builder
	for rest := text.S; out.Len() <= maxINIValue; {
		before, after, more := strings.Cut(rest, "%")
		if out.WriteString(before); !more {
			return text.Part(out.String()), nil
		}
		name, tail, closed := strings.Cut(after, ")s")
		if strings.HasPrefix(after, "%") {
			out.WriteByte('%')
			rest = after[1:]
			continue
		} else if !closed || !strings.HasPrefix(name, "(") {
			return nil, fmt.Errorf("'%%' must be followed by '%%' or '(' in the value of '%s' in %s", key, o.File)
		}
		inner, err := o.expanded(entries, name[1:], depth+1)
		if err != nil {
			return nil, err
		}
		out.WriteString(value.Text(inner))
		rest = tail
	}
	return nil, fmt.Errorf("the value of '%s' in %s grows past %d bytes", key, o.File, maxINIValue)
}
