package lookup

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"muster/internal/jinja/py"
	"muster/internal/value"
)

const byteOrderMark = "\ufeff"

type csvOptions struct {
	File      string      `arg:"file" default:"ansible.csv"`
	Column    int         `arg:"col" default:"1"`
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
		text, _, err := c.read(o.File, o.Encoding)
		if err != nil {
			return nil, err
		}
		return o.find(text, key)
	})(c, terms)
}

func (o csvOptions) find(text value.Str, key string) ([]value.Value, error) {
	rows := csv.NewReader(strings.NewReader(strings.TrimPrefix(text.S, byteOrderMark)))
	rows.LazyQuotes, rows.FieldsPerRecord, rows.Comma = true, -1, '\t'
	if utf8.RuneCountInString(o.Delimiter) == 1 {
		rows.Comma, _ = utf8.DecodeRuneInString(o.Delimiter)
	} else if o.Delimiter != "TAB" {
		return nil, errors.New(`"delimiter" must be a 1-character string, or TAB`)
	}
	for {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return defaults(o.Default), nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", o.File, err)
		}
		cells := value.Strings(row)
		cell, present := py.Item(cells, value.Int(o.KeyColumn))
		if present && value.Text(cell) != key {
			continue
		}
		if cell, ok := py.Item(cells, value.Int(o.Column)); ok && present {
			return one(text.Part(value.Text(cell))), nil
		}
		line, _ := rows.FieldPos(0)
		return nil, fmt.Errorf("%s:%d: list index out of range: the row has %d columns", o.File, line, len(row))
	}
}

// defaults returns what a `default` option adds to the results: nothing for None, and a list's items.
func defaults(v value.Value) []value.Value {
	if value.IsNone(v) {
		return nil
	}
	return spread(one(v))
}
