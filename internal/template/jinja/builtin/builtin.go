// Package builtin has Jinja2's own filters, tests and globals. The evaluator spreads marks over their results.
package builtin

import (
	"fmt"

	"muster/internal/base/value"
	"muster/internal/py"
)

// Host is what the filters need from the evaluator.
type Host interface {
	// Attribute returns owner[key] or owner.key, which may be undefined or unknown.
	Attribute(owner, key value.Value) value.Value
	// Undefined returns an undefined value that gives the reason when it is used.
	Undefined(reason string) value.Value
	// Text is str(), which fails for a value with an undefined part.
	Text(v value.Value) (value.Str, error)
	Filter(name string) (func(value.Value, py.Args) (value.Value, error), error)
	Test(name string) (func(value.Value, py.Args) (value.Value, error), error)
}

// Filter is one of Jinja2's filters.
type Filter func(h Host, in value.Value, args py.Args) (value.Value, error)

// HasFilter reports whether Jinja2 has a filter of that name.
func HasFilter(name string) bool { return FindFilter(name) != nil }

// FindFilter returns nil for a name that Jinja2 does not have.
func FindFilter(name string) Filter {
	switch name {
	case "default", "d":
		return defaultValue
	case "length", "count":
		return length
	case "attr":
		return attr
	case "items":
		return items
	case "dictsort":
		return dictSort
	case "reverse":
		return reverse
	case "string":
		return toString
	case "escape", "e":
		return Escape
	case "tojson":
		return toJSON
	case "pprint":
		return prettyPrint
	case "urlencode":
		return urlEncode
	case "xmlattr":
		return xmlAttr
	case "int":
		return toInt
	case "float":
		return toFloat
	case "abs":
		return abs
	case "round":
		return round
	case "filesizeformat":
		return fileSize
	}
	if filter := findListFilter(name); filter != nil {
		return func(h Host, in value.Value, args py.Args) (value.Value, error) {
			list, err := py.AsList(in)
			if err != nil {
				return nil, err
			}
			return filter(h, list, args)
		}
	}
	if filter := findTextFilter(name); filter != nil {
		return func(h Host, in value.Value, args py.Args) (value.Value, error) {
			if name == "indent" && !is[value.Str](in) {
				return nil, fmt.Errorf("expected text, got '%s'", in.TypeName())
			}
			s, err := h.Text(in)
			if err != nil {
				return nil, err
			}
			return filter(s.S, args)
		}
	}
	return findSelector(name)
}

type listFilter func(h Host, in *value.List, args py.Args) (value.Value, error)

func findListFilter(name string) listFilter {
	switch name {
	case "list":
		return toList
	case "first":
		return pick(func(int) int { return 0 })
	case "last":
		return pick(func(length int) int { return length - 1 })
	case "random":
		return pick(randomIndex)
	case "join":
		return join
	case "sort":
		return sort
	case "unique":
		return unique
	case "min":
		return extreme(-1)
	case "max":
		return extreme(1)
	case "sum":
		return sum
	case "groupby":
		return groupBy
	case "batch":
		return batch
	case "slice":
		return slice
	}
	return nil
}

type textFilter func(s string, args py.Args) (value.Value, error)

func findTextFilter(name string) textFilter {
	switch name {
	case "upper", "lower", "capitalize":
		return func(s string, args py.Args) (value.Value, error) { return py.CallMethod(s, name, args) }
	case "trim":
		return func(s string, args py.Args) (value.Value, error) { return py.CallMethod(s, "strip", args) }
	case "replace":
		return py.Replace
	case "center":
		return center
	case "title":
		return title
	case "format":
		return format
	case "indent":
		return indent
	case "truncate":
		return truncate
	case "wordcount":
		return wordCount
	case "wordwrap":
		return wordWrap
	case "safe":
		return safe
	case "forceescape":
		return forceEscape
	case "striptags":
		return stripTags
	case "urlize":
		return urlize
	}
	return nil
}

func defaultValue(_ Host, in value.Value, args py.Args) (value.Value, error) {
	fallback, ifFalse := value.Value(value.String("")), false
	if len(args.Pos) == 1 && args.Named == nil {
		// The commonest call of all is spared the cost of binding.
		fallback = args.Pos[0]
	} else {
		bound, flag := fallback, value.Value(value.Bool(false))
		if err := args.Bind("default_value?", &bound, "boolean?", &flag); err != nil {
			return nil, err
		}
		if err := py.Need(flag); err != nil {
			return nil, err
		}
		fallback, ifFalse = bound, value.Truthy(flag)
	}
	if _, undefined := in.(*value.Undefined); undefined || ifFalse && !value.Truthy(in) {
		return fallback, nil
	}
	return in, nil
}

func attr(h Host, in value.Value, args py.Args) (value.Value, error) {
	var name string
	if err := args.Bind("name", &name); err != nil {
		return nil, err
	}
	if v, ok := py.Attr(in, name); ok {
		return v, nil
	}
	if _, isDict := in.(*value.Dict); isDict {
		in = value.NewDict()
	}
	return h.Attribute(in, value.String(name)), nil
}
