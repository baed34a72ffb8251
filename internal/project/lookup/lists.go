package lookup

import (
	"errors"
	"fmt"
	"strings"

	"muster/internal/base/value"
	"muster/internal/py/pyrandom"
	"muster/internal/template/filter"
)

func list(_ call, terms []value.Value) ([]value.Value, error) { return terms, nil }

func items(_ call, terms []value.Value) ([]value.Value, error) { return spread(terms), nil }

// spread replaces each list by its items.
func spread(values []value.Value) []value.Value {
	var out []value.Value
	for _, v := range values {
		if inner, ok := v.(*value.List); ok {
			out = append(out, inner.Items()...)
		} else {
			out = append(out, v)
		}
	}
	return out
}

func indexedItems(_ call, terms []value.Value) ([]value.Value, error) {
	out := spread(terms)
	for i, item := range out {
		out[i] = value.NewTuple(value.Int(i), item)
	}
	return out, nil
}

func dictItems(c call, term value.Value) ([]value.Value, error) {
	dict, ok := term.(*value.Dict)
	if !ok {
		return nil, errors.New(c.Profile.TemplateWording("the 'dict' lookup plugin expects a dictionary, got a "+term.TypeName(), "with_dict expects a dict"))
	}
	var out []value.Value
	for key, v := range dict.All() {
		out = append(out, value.NewDictSize(2).Set("key", key).Set("value", v))
	}
	return out, nil
}

func randomChoice(_ call, terms []value.Value) ([]value.Value, error) {
	if len(terms) == 0 {
		return nil, nil
	}
	return one(terms[pyrandom.System().Below(len(terms))]), nil
}

func flattened(c call, terms []value.Value) ([]value.Value, error) {
	var out []value.Value
	for _, term := range terms {
		switch term := term.(type) {
		case *value.List:
			inner, _ := flattened(c, term.Items())
			out = append(out, inner...)
		case value.Str:
			if term.S == "None" || term.S == "null" {
				return out, nil
			}
			out = append(out, term.Part(strings.TrimSpace(term.S)))
		default:
			out = append(out, term)
		}
	}
	return out, nil
}

// listed returns a scalar as a list of one.
func listed(term value.Value) value.Value {
	switch term := term.(type) {
	case *value.List, *value.Dict:
		return term
	case value.Str:
		return value.NewList(term.Part(strings.TrimSpace(term.S)))
	}
	return value.NewList(term)
}

// columns returns the items of each term, of which there must be one.
func columns(terms []value.Value, scalarsAsLists bool, whenEmpty string) ([][]value.Value, error) {
	if len(terms) == 0 {
		return nil, errors.New(whenEmpty)
	}
	iterables := make([]value.Value, len(terms))
	for i, term := range terms {
		if iterables[i] = term; scalarsAsLists {
			iterables[i] = listed(term)
		}
	}
	return filter.Lists(iterables)
}

// spreadRows replaces each tuple by a list in which the lists that it held are spread.
func spreadRows(rows []value.Value) []value.Value {
	for i, row := range rows {
		rows[i] = value.NewList(spread(row.(*value.List).Items())...)
	}
	return rows
}

func together(c call, terms []value.Value) ([]value.Value, error) {
	lists, err := columns(terms, c.Profile.ScalarsAsLists, "with_together requires at least one element in each list")
	_, longest := filter.Lengths(lists)
	return spreadRows(filter.Zip(lists, longest, value.None)), err
}

func cartesian(_ call, terms []value.Value) ([]value.Value, error) {
	lists, err := columns(terms, true, "with_cartesian requires at least one element in each list")
	if err != nil {
		return nil, err
	}
	rows, err := filter.Product(lists)
	return spreadRows(rows), err
}

// nested spreads its rows once for each list that joins them, so the earlier lists are spread deeper.
func nested(c call, terms []value.Value) ([]value.Value, error) {
	lists, err := columns(terms, c.Profile.ScalarsAsLists, "with_nested requires at least one element in the nested list")
	if err != nil {
		return nil, err
	}
	rows := lists[0]
	for _, next := range lists[1:] {
		if rows, err = filter.Product([][]value.Value{rows, next}); err != nil {
			return nil, err
		}
		spreadRows(rows)
	}
	cells, err := filter.Lists(rows)
	out := make([]value.Value, len(cells))
	for i, row := range cells {
		out[i] = value.NewList(spread(row)...)
	}
	return out, err
}

func subelements(c call, terms []value.Value) ([]value.Value, error) {
	const usage = "subelements lookup expects a list of two or three items, "
	if len(terms) < 2 || len(terms) > 3 {
		return nil, errors.New(usage)
	}
	source := terms[0]
	if c.Profile.ScalarsAsLists {
		source = listed(source)
	}
	elements, isContainer := filter.Members(source)
	path, isText := value.AsString(terms[1])
	if !isContainer || !isText {
		return nil, errors.New(usage + "first a dict or a list, second a string pointing to the subkey")
	}
	flags, isDict := terms[len(terms)-1].(*value.Dict)
	if len(terms) == 3 && !isDict {
		return nil, errors.New(usage + "the optional third item must be a dict with flags skip_missing")
	} else if wasSkipped(source) {
		return nil, nil
	}
	flag, _ := flags.Get("skip_missing")
	skipMissing, _ := value.ParseBool(flag)
	return eachTerm(func(_ call, element value.Value) ([]value.Value, error) {
		dict, ok := element.(*value.Dict)
		if !ok {
			return nil, fmt.Errorf("subelements lookup expects a dictionary, got '%s'", value.Text(element))
		} else if wasSkipped(dict) {
			return nil, nil
		}
		rest, children, err := takeList(dict, strings.Split(path, "."), skipMissing)
		pairs := make([]value.Value, children.Len())
		for i, child := range children.Items() {
			pairs[i] = value.NewTuple(rest, child)
		}
		return pairs, err
	})(c, elements)
}

func wasSkipped(v value.Value) bool {
	result, _ := v.(*value.Dict)
	skipped, present := result.Get("skipped")
	return present && skipped != value.Bool(false)
}

// takeList returns a copy of dict without the list at path, and that list.
func takeList(dict *value.Dict, path []string, skipMissing bool) (rest *value.Dict, taken *value.List, err error) {
	key := path[0]
	v, present := dict.Get(key)
	rest = dict.Copy()
	switch last := len(path) == 1; {
	case last && dict.List(key) != nil:
		rest.Delete(key)
		return rest, dict.List(key), nil
	case last && present:
		return nil, nil, fmt.Errorf("the key %s should point to a list, got '%s'", key, value.Text(v))
	case dict.Dict(key) != nil:
		inner, taken, err := takeList(dict.Dict(key), path[1:], skipMissing)
		return rest.Set(key, inner), taken, err
	case skipMissing:
		return rest, nil, nil
	case present:
		return nil, nil, fmt.Errorf("the key %s should point to a dictionary, got '%s'", key, value.Text(v))
	}
	return nil, nil, fmt.Errorf("could not find '%s' key in iterated item '%s'", key, value.Text(dict))
}
