package lookup

import (
	"errors"
	"fmt"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/py/configparser"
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
	file, err := o.parse(text, src)
	if err != nil {
		return nil, err
	}
	if o.Type == "properties" {
		o.Section = ""
	}
	if !file.Sections.Has(o.Section) && o.Section != configparser.Default {
		return nil, fmt.Errorf("No section '%s' in %s", o.Section, o.File)
	}
	entries := file.Options(o.Section)
	if o.Regexp {
		return o.matching(entries, key)
	} else if entries.Has(o.dialect().Fold(key)) {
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

func (o iniOptions) dialect() configparser.Dialect {
	return configparser.Dialect{CaseSensitive: o.CaseSensitive, AllowNoValue: o.AllowNoValue, Headless: o.Type == "properties"}
}

// parse gives a fault its position and a next step.
func (o iniOptions) parse(text value.Str, src *diag.Source) (configparser.File, error) {
	file, err := o.dialect().Parse(o.File, text)
	e, ok := errors.AsType[*configparser.Error](err)
	if !ok {
		return file, err
	}
	switch pos := (diag.Pos{Src: src, Line: int32(e.Line)}); e.Fault {
	case configparser.SecondSection:
		return file, diag.Errorf(pos, "section '%s' already exists in %s", e.Section, o.File)
	case configparser.NoSection:
		return file, diag.Errorf(pos, "File contains no section headers: %s", o.File).WithHelp("Add one, or pass type=properties.")
	case configparser.NoOption:
		return file, diag.Errorf(pos, "Source contains parsing errors: %s", o.File).WithHelp("Write `key = value`, or pass allow_no_value=true.")
	default:
		return file, diag.Errorf(pos, "Duplicate option in '%s': '%s' already exists", o.File, e.Option)
	}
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
	v, found := entries.Get(o.dialect().Fold(key))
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
