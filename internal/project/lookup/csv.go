package lookup

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"muster/internal/base/value"
	"muster/internal/py"
)

const byteOrderMark = "\ufeff"

type csvOptions struct {
	File      string      `arg:"file" default:"ansible.csv"`
	Column    string      `arg:"col" default:"1"`
	KeyColumn int         `arg:"keycol" default:"0"`
	Delimiter string      `arg:"delimiter" default:"TAB"`
	Encoding  string      `arg:"encoding"`
	Default   value.Value `arg:"default"`
}

var errNoSearchKey = errors.New("Search key is required but was not found")

func csvFile(c call, terms []value.Value) ([]value.Value, error) {
	if len(terms) == 0 {
		return nil, errNoSearchKey
	}
	// Inline options stay in force for the terms that follow.
	inline := value.NewDict()
	return eachText(func(c call, term string) ([]value.Value, error) {
		var o csvOptions
		key, options, unknown, err := inlineOptions(term, o)
		switch {
		case err != nil:
			return nil, err
		case key == "":
			return nil, errNoSearchKey
		case len(unknown) > 0:
			return nil, fmt.Errorf("'%s' is not a valid option", unknown[0])
		}
		if err := c.bind(&o, inline.Update(options)); err != nil {
			return nil, err
		}
		text, _, err := c.readText(o.File, o.Encoding)
		if err != nil {
			return nil, err
		}
		return o.find(text, key)
	})(c, terms)
}

func (o csvOptions) find(text value.Str, key string) ([]value.Value, error) {
	delimiter := o.Delimiter
	if delimiter == "TAB" {
		delimiter = "\t"
	} else if utf8.RuneCountInString(delimiter) != 1 {
		return nil, errors.New(`"delimiter" must be a 1-character string, or TAB`)
	}
	for rest := strings.TrimPrefix(text.S, byteOrderMark); ; {
		if rest = strings.TrimLeft(rest, "\r\n"); rest == "" {
			return defaults(o.Default), nil
		}
		start := len(text.S) - len(rest)
		var row []string
		row, rest = cutRow(rest, delimiter)
		cells := value.Strings(row)
		cell, present := py.Item(cells, value.Int(o.KeyColumn))
		if present && value.Text(cell) != key {
			continue
		}
		// The column is read only for a row that matches.
		column, err := strconv.Atoi(strings.TrimSpace(o.Column))
		if err != nil {
			return nil, fmt.Errorf("col must be a whole number, not '%s'", o.Column)
		}
		if cell, ok := py.Item(cells, value.Int(column)); ok && present {
			return one(text.Part(value.Text(cell))), nil
		}
		line := strings.Count(text.S[:start], "\n") + 1
		return nil, fmt.Errorf("%s:%d: list index out of range: the row has %d columns", o.File, line, len(row))
	}
}

// cutRow reads a row as Python does, where text may follow a cell's closing quote.
// encoding/csv would take that quote for content, and the rows after it too.
func cutRow(text, delimiter string) (row []string, rest string) {
	for more := true; more; text, more = strings.CutPrefix(text, delimiter) {
		var quoted []string
		for strings.HasPrefix(text, `"`) {
			var part string
			part, text, _ = strings.Cut(text[1:], `"`)
			quoted = append(quoted, part)
		}
		end := strings.IndexAny(text, delimiter+"\r\n")
		if end < 0 {
			end = len(text)
		}
		row, text = append(row, strings.Join(quoted, `"`)+text[:end]), text[end:]
	}
	return row, text
}

// defaults returns what a `default` option adds to the results: nothing for None, and a list's items.
func defaults(v value.Value) []value.Value {
	if value.IsNone(v) {
		return nil
	}
	return spread(one(v))
}
