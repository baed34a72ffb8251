package module

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"muster/internal/base/value"
	"muster/internal/py/pyregex"
)

// Opt is an option that tells unset, or null, from a zero value.
type Opt[T any] struct {
	Value T
	Set   bool
}

// Some returns an Opt that holds v.
func Some[T any](v T) Opt[T] { return Opt[T]{Value: v, Set: true} }

// Get returns the value and whether it was given.
func (o Opt[T]) Get() (T, bool) { return o.Value, o.Set }

// Pointer returns the value for a result, where nil stands for one that was not given.
func (o Opt[T]) Pointer() *T {
	if !o.Set {
		return nil
	}
	return &o.Value
}

// Or returns the value, or fallback when it was not given.
func (o Opt[T]) Or(fallback T) T {
	if o.Set {
		return o.Value
	}
	return fallback
}

func (Opt[T]) optional() {}

func isOpt(t reflect.Type) bool { return t.Implements(reflect.TypeFor[interface{ optional() }]()) }

// Path is a path on the host, with ~ and $VARIABLES expanded there.
type Path string

// Regexp is a pattern in Python's syntax. Each module compiles it with its own flags, and words its own error.
type Regexp string

// Compile compiles the pattern.
func (r Regexp) Compile(flags pyregex.Flags) (*pyregex.Regexp, error) {
	return pyregex.Compile(string(r), flags)
}

// Option describes one option of a module.
type Option struct {
	Name    string
	Aliases []string
	// Type and Elements are Ansible's names: str, bool, int, float, path, list, dict or raw.
	Type, Elements  string
	Required, NoLog bool
	// Unlogged keeps the value out of the host's log, though not out of the result.
	Unlogged bool
	// Default is nil when there is none.
	Default value.Value
	Choices []string
	// Fetch is empty for an option that has no part in what the module fetches.
	Fetch FetchPart
}

// Spellings returns the option's name and its aliases.
func (o Option) Spellings() []string { return append([]string{o.Name}, o.Aliases...) }

// Options lists the options of an argument struct, or of a pointer to one.
func Options(typed any) []Option {
	return specOf(reflect.Indirect(reflect.ValueOf(typed)).Type()).options()
}

type field struct {
	Option
	index []int
}

// spec is what reflection says about an argument struct.
type spec struct {
	fields []field
	known  map[string]bool
	rules  Rules
}

var specs sync.Map // reflect.Type to *spec

func specOf(t reflect.Type) *spec {
	if cached, ok := specs.Load(t); ok {
		return cached.(*spec)
	}
	s := &spec{known: map[string]bool{}}
	for _, declared := range reflect.VisibleFields(t) {
		if declared.Tag.Get("arg") == "" {
			continue
		}
		option := optionOf(declared)
		s.fields = append(s.fields, field{option, declared.Index})
		s.known[option.Name] = true
		for _, alias := range option.Aliases {
			s.known[alias] = true
		}
	}
	if ruled, ok := reflect.New(t).Interface().(interface{ Rules() Rules }); ok {
		s.rules = ruled.Rules()
	}
	specs.Store(t, s)
	return s
}

func optionOf(declared reflect.StructField) Option {
	list := func(tag string) []string {
		if text := declared.Tag.Get(tag); text != "" {
			return strings.Split(text, ",")
		}
		return nil
	}
	arg := list("arg")
	option := Option{
		Name:     arg[0],
		Required: slices.Contains(arg[1:], "required"),
		NoLog:    slices.Contains(arg[1:], "no_log"),
		Unlogged: slices.Contains(arg[1:], "unlogged"),
		Aliases:  list("alias"),
		Choices:  list("oneof"),
		Fetch:    FetchPart(declared.Tag.Get("fetch")),
	}
	t := declared.Type
	if isOpt(t) {
		t = t.Field(0).Type
	}
	option.Type = typeName(t)
	if t.Kind() == reflect.Slice {
		option.Elements = typeName(t.Elem())
	}
	if text, ok := declared.Tag.Lookup("default"); ok {
		option.Default = parseDefault(option, text)
	}
	return option
}

func parseDefault(option Option, text string) value.Value {
	if option.Type == "list" && text == "" {
		return value.NewList()
	}
	if option.Type == "dict" && text == "" {
		return value.NewDict()
	}
	parsed, err := Coerce(option.Type, value.String(text))
	if err != nil {
		panic(fmt.Sprintf("default of option %s: %v", option.Name, err))
	}
	return parsed
}

func typeName(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[Path]():
		return "path"
	case reflect.TypeFor[value.Value]():
		return "raw"
	case reflect.TypeFor[*value.Dict]():
		return "dict"
	case reflect.TypeFor[value.Str]():
		return "str"
	}
	switch t.Kind() {
	case reflect.String:
		return "str"
	case reflect.Bool:
		return "bool"
	case reflect.Int, reflect.Int64:
		return "int"
	case reflect.Float64:
		return "float"
	case reflect.Slice:
		return "list"
	default:
		panic(fmt.Sprintf("a %s cannot be a module's option", t))
	}
}

func (s *spec) options() []Option {
	options := make([]Option, len(s.fields))
	for i, f := range s.fields {
		options[i] = f.Option
	}
	return options
}

func (s *spec) checkNames(module string, args *value.Dict) error {
	var unknown, names, aliases []string
	for name := range args.Fields() {
		if !s.known[name] {
			unknown = append(unknown, name)
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	for _, f := range s.fields {
		names, aliases = append(names, f.Name), append(aliases, f.Aliases...)
	}
	supported := joinSorted(names)
	if len(aliases) > 0 {
		supported += " (" + joinSorted(aliases) + ")"
	}
	return &ArgError{
		Option:    unknown[0],
		Supported: slices.Concat(names, aliases),
		Msg: fmt.Sprintf("Unsupported parameters for (%s) module: %s. Supported parameters include: %s.",
			module, joinSorted(unknown), supported),
	}
}

func joinSorted(names []string) string {
	return strings.Join(slices.Sorted(slices.Values(names)), ", ")
}
