package filter

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/py/jmespath"
	"muster/internal/py/yaml"
	"muster/internal/py/yaml/emit"
	"muster/internal/template/jinja"
)

func toJSON(c *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	return writeJSON(c, in, args.Named, nil, false)
}

func toNiceJSON(c *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var (
		indent, ignored value.Value = value.Int(4), nil
		sortKeys                    = true
		rest            *value.Dict
	)
	if err := args.Bind("indent?", &indent, "sort_keys?", &sortKeys, "separators?", &ignored, "**", &rest); err != nil {
		return nil, err
	}
	return writeJSON(c, in, rest.Set("separators", value.Strings([]string{",", ": "})), indent, sortKeys)
}

func writeJSON(c *jinja.Call, in value.Value, named *value.Dict, indent value.Value, sortKeys bool) (value.Value, error) {
	var (
		options    = value.JSONOptions{ASCII: true, SortKeys: sortKeys, Default: jsonForm}
		separators *value.List
		rest       *value.Dict
	)
	err := jinja.Args{Named: named}.Bind("indent?", &indent, "sort_keys?", &options.SortKeys, "ensure_ascii?", &options.ASCII,
		"separators?", &separators, "**", &rest)
	if err = cmp.Or(err, onlyDefaults(rest, value.NewDict().Set("vault_to_text", value.Bool(true)).Set("preprocess_unsafe", value.Bool(false)).
		Set("allow_nan", value.Bool(true)).Set("check_circular", value.Bool(true)).Set("skipkeys", value.Bool(false)))); err != nil {
		return nil, err
	}
	if separators.Len() == 2 {
		options.ItemSeparator, options.KeySeparator = value.Text(separators.At(0)), value.Text(separators.At(1))
	} else if separators != nil {
		return nil, errors.New("separators must be a pair")
	}
	const maxIndent = 1000
	width, isWidth := indent.(value.Int)
	padding, isPadding := value.AsString(indent)
	if options.Lines, options.Indent = isWidth || isPadding, min(max(int(width), 0), maxIndent); isPadding {
		options.Indent = 1
	}
	if in, err = c.Evaluator.Finish(in); err != nil {
		return nil, err
	}
	out, err := value.JSON(in, options)
	if isPadding {
		out = reindent(out, padding)
	}
	return value.String(out), err
}

// onlyDefaults leaves to Python a call that gives any other option, or another value than the default.
func onlyDefaults(options, defaults *value.Dict) error {
	for name, v := range options.Fields() {
		if usual, known := defaults.Get(name); !known || value.Truthy(usual) != value.Truthy(v) {
			return module.UsePython("the option " + name)
		}
	}
	return nil
}

func jsonForm(v value.Value) (value.Value, error) {
	if t, ok := v.(value.Time); ok {
		return value.String(t.ISO("T")), nil
	}
	return nil, typeError("Object of type %s is not JSON serializable", v)
}

// reindent replaces each leading space with padding.
func reindent(text, padding string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		rest := strings.TrimLeft(line, " ")
		out.WriteString(strings.Repeat(padding, len(line)-len(rest)) + rest)
	}
	return out.String()
}

func fromJSON(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	s, ok := value.AsString(in)
	if !ok {
		return nil, typeError("the JSON object must be str, bytes or bytearray, not %s", in)
	} else if args.Bind() != nil {
		return nil, module.UsePython("an option of from_json")
	}
	return value.ParseJSON(s)
}

func toYAML(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	return writeYAML(in, args.Named, 0, value.None)
}

func toNiceYAML(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var (
		indent  = 4
		ignored []value.Value
		rest    *value.Dict
	)
	if err := args.Bind("indent?", &indent, "*", &ignored, "**", &rest); err != nil {
		return nil, err
	}
	return writeYAML(in, rest, indent, value.Bool(false))
}

func writeYAML(in value.Value, named *value.Dict, indent int, flow value.Value) (value.Value, error) {
	var (
		options  = emit.Options{Indent: indent}
		sortKeys = true
		style    string
		behavior string
		rest     *value.Dict
	)
	err := jinja.Args{Named: named}.Bind("indent?", &options.Indent, "width?", &options.Width, "sort_keys?", &sortKeys,
		"default_flow_style?", &flow, "default_style?", &style, "line_break?", &options.LineBreak,
		"explicit_start?", &options.ExplicitStart, "explicit_end?", &options.ExplicitEnd, "vault_behavior?", &behavior, "**", &rest)
	if err = cmp.Or(err, onlyDefaults(rest, value.NewDict().Set("canonical", value.None).Set("encoding", value.None))); err != nil {
		return nil, err
	}
	if in, err = withVaultBehavior(in, behavior); err != nil {
		return nil, err
	}
	if options.KeepKeyOrder = !sortKeys; len(style) == 1 && strings.Contains(`'"|>`, style) {
		options.Style = style[0]
	}
	if value.IsNone(flow) {
		options.Layout = emit.FlowLeaves
	} else if value.Truthy(flow) {
		options.Layout = emit.Flow
	}
	out, err := emit.Dump(in, options)
	return value.String(out), err
}

func yamlSource(s value.Str) *diag.Source {
	return &diag.Source{Path: "<unicode string>", Text: s.S, Secret: s.Marks.Has(value.Secret)}
}

func fromYAML(c *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	if err := args.Bind(); err != nil {
		return nil, err
	}
	if s, ok := in.(value.Str); ok {
		v, err := yaml.Load(yamlSource(s), yaml.Options{YAMLOnly: true})
		return v, placeless(err)
	} else if !value.IsNone(in) {
		deprecate(c, "The from_yaml filter ignored non-string input of type '%s'.", in.TypeName())
	}
	return in, nil
}

func fromYAMLAll(c *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	if err := args.Bind(); err != nil {
		return nil, err
	}
	if s, ok := in.(value.Str); ok {
		documents, err := yaml.LoadAll(yamlSource(s), yaml.Options{YAMLOnly: true})
		return value.NewList(documents...), placeless(err)
	} else if value.IsNone(in) && !c.Profile.YAMLAllKeepsNone {
		return value.NewList(), nil
	}
	deprecate(c, "The from_yaml_all filter ignored non-string input of type '%s'.", in.TypeName())
	return in, nil
}

// placeless moves a position inside parsed text into the message, so that the error points at the template.
func placeless(err error) error {
	if pos := diag.PosOf(err); pos.IsValid() {
		return fmt.Errorf("%s (line %d, column %d of the text)", err.Error(), pos.Line, pos.Col)
	}
	return err
}

// JSONQuery is community.general's json_query.
func JSONQuery(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var query string
	if err := args.Bind("expr", &query); err != nil {
		return nil, err
	}
	result, err := jmespath.Search(query, in)
	if err != nil {
		return nil, fmt.Errorf("JMESPathError in json_query filter plugin:\n%w", err)
	}
	return result, nil
}
