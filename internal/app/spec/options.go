package spec

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// Option is one setting of an application. Values are kept as text, and typed when a step reads them.
type Option struct {
	Type string `json:"type"`
	// Default is nil when the option must be given.
	Default     *string `json:"default,omitempty"`
	Description string  `json:"description,omitempty"`
	Secret      bool    `json:"secret,omitempty"`
}

// Options are an application's settings, by name.
type Options map[string]Option

func optionTypes() []string { return []string{"string", "int", "float", "boolean"} }

func (o Option) parse(text string) (value.Value, bool) {
	switch o.Type {
	case "int":
		n, err := strconv.ParseInt(text, 10, 64)
		return value.Int(n), err == nil
	case "float":
		f, err := strconv.ParseFloat(text, 64)
		return value.Float(f), err == nil && !math.IsNaN(f) && !math.IsInf(f, 0)
	case "boolean":
		b, ok := value.ParseBool(value.String(text))
		return value.Bool(b), ok
	}
	// Unsafe text is never evaluated.
	if o.Secret {
		return value.String(text).Marked(value.Unsafe | value.Secret), true
	}
	return value.String(text).Marked(value.Unsafe), true
}

// Names returns the options' names in order.
func (o Options) Names() []string { return slices.Sorted(maps.Keys(o)) }

// Secrets returns the names of the secret options, in order.
func (o Options) Secrets() []string {
	var names []string
	for _, name := range o.Names() {
		if o[name].Secret {
			names = append(names, name)
		}
	}
	return names
}

// CheckName refuses a name that is not an option's.
func (o Options) CheckName(name string) error {
	if _, known := o[name]; known {
		return nil
	}
	err := diag.Errorf(diag.Pos{}, "there is no config option %q", name)
	if len(o) == 0 {
		return err.WithHelp("This revision has no options.")
	}
	return err.WithHelp("%s", strings.TrimSpace(diag.DidYouMean(name, o.Names())+" The options are "+strings.Join(o.Names(), ", ")+"."))
}

// Values returns every option with its type: the given ones, and the defaults of the rest.
// secrets names the values that are secret whether or not their options are.
func (o Options) Values(given map[string]string, secrets []string) (*value.Dict, error) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if err := o.CheckName(name); err != nil {
			return nil, err
		}
	}
	values := value.NewDict()
	for _, name := range o.Names() {
		option := o[name]
		option.Secret = option.Secret || slices.Contains(secrets, name)
		text, set := given[name]
		if !set && option.Default == nil {
			return nil, diag.Errorf(diag.Pos{}, "the config option %s has no default and was not given", name).
				WithHelp("Set it in the application's config.")
		} else if !set {
			text = *option.Default
		}
		v, ok := option.parse(text)
		if !ok {
			return nil, fmt.Errorf("the config option %s is of type %s, which %s is not", name, option.Type, option.show(text))
		}
		values.Set(name, v)
	}
	return values, nil
}

func (o Option) show(text string) string {
	if o.Secret {
		return "the secret that was given"
	}
	return strconv.Quote(text)
}
