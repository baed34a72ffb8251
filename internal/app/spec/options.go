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

// optionKind words the errors of config options, parameters and results, which are typed alike.
type optionKind struct{ noun, howToGive string }

const configOption = "config option"

// CheckName refuses a name that is not an option's.
func (o Options) CheckName(name string) error {
	if _, known := o[name]; known {
		return nil
	}
	return unknownName(configOption, name, o.Names())
}

func unknownName(noun, name string, known []string) error {
	err := diag.Errorf(diag.Pos{}, "there is no %s %q", noun, name)
	if len(known) == 0 {
		return err.WithHelp("This revision declares none.")
	}
	return err.WithHelp("%s", strings.TrimSpace(fmt.Sprintf("%s The %ss are %s.", diag.DidYouMean(name, known), noun, strings.Join(known, ", "))))
}

// Values returns every option with its type: the given ones, and the defaults of the rest.
// secrets names the values that are secret whether or not their options are.
func (o Options) Values(given map[string]string, secrets []string) (*value.Dict, error) {
	return o.typed(optionKind{configOption, "Set it in the application's config."}, given, secrets)
}

func (o Options) typed(kind optionKind, given map[string]string, secrets []string) (*value.Dict, error) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, known := o[name]; !known {
			return nil, unknownName(kind.noun, name, o.Names())
		}
	}
	values := value.NewDict()
	for _, name := range o.Names() {
		option := o[name]
		option.Secret = option.Secret || slices.Contains(secrets, name)
		text, set := given[name]
		if !set && option.Default == nil {
			return nil, diag.Errorf(diag.Pos{}, "the %s %s has no default and was not given", kind.noun, name).WithHelp("%s", kind.howToGive)
		} else if !set {
			text = *option.Default
		}
		v, ok := option.parse(text)
		if !ok {
			return nil, fmt.Errorf("the %s %s is of type %s, which %s is not", kind.noun, name, option.Type, option.show(text))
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

func (s section) options(ofWhat string) Options {
	all := Options{}
	for _, name := range s.names(ofWhat) {
		all[name] = s.child(name).option()
	}
	return all
}

func (s section) option() Option {
	s.allow("type", "default", "description", "secret")
	o := Option{Type: s.text("type"), Description: s.text("description")}
	if !slices.Contains(optionTypes(), o.Type) {
		s.failf("type", "%s needs a type: %s", s.name, strings.Join(optionTypes(), ", "))
	}
	if secret := s.get("secret"); !value.IsNone(secret) {
		var ok bool
		if o.Secret, ok = value.ParseBool(secret); !ok {
			s.failf("secret", "secret must be true or false")
		}
	}
	given := s.get("default")
	if value.IsNone(given) {
		return o
	}
	o.Default = new(value.Text(given))
	if o.Type == "string" {
		s.text("default") // YAML has already turned 1.10 into 1.1, and no into False
	} else if _, ok := o.parse(*o.Default); !ok {
		s.failf("default", "the default of %s is not of type %s", s.name, o.Type)
	}
	return o
}
