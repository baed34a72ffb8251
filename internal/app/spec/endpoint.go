package spec

import (
	"fmt"
	"maps"
	"slices"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/template/jinja"
)

// MaxData limits an endpoint's data, as written and as rendered for one unit. Every related unit records a copy.
const MaxData = 64 << 10

// Endpoint is where an application can be related to another.
type Endpoint struct {
	Interface string `json:"interface"`
	// Data is a mapping as JSON text, whose strings are templates.
	Data string `json:"data,omitempty"`
}

// Endpoints are those of one side, by name.
type Endpoints map[string]Endpoint

// Endpoint finds an endpoint on either side.
func (m *Manifest) Endpoint(name string) (e Endpoint, provides, found bool) {
	if e, found = m.Provides[name]; found {
		return e, true, true
	}
	e, found = m.Requires[name]
	return e, false, found
}

// EndpointNames returns the names of both sides, in order.
func (m *Manifest) EndpointNames() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(m.Provides)), maps.Keys(m.Requires))
	slices.Sort(names)
	return names
}

// Templates returns the data as raw values.
func (e Endpoint) Templates() (*value.Dict, error) {
	if e.Data == "" {
		return value.NewDict(), nil
	}
	parsed, err := value.ParseJSON(e.Data)
	data, ok := parsed.(*value.Dict)
	if err != nil || !ok {
		return nil, fmt.Errorf("the data of an endpoint of the interface %s is damaged", e.Interface)
	}
	return value.Mark(data, value.Trusted).(*value.Dict), nil
}

func (s section) endpoints() Endpoints {
	all := Endpoints{}
	for _, name := range s.names("an endpoint") {
		all[name] = s.child(name).endpoint()
	}
	return all
}

func (s section) endpoint() Endpoint {
	s.allow("interface", "data")
	e := Endpoint{Interface: s.text("interface")}
	if !isWord(e.Interface, "_-") {
		s.fail("interface", diag.Errorf(diag.Pos{}, "the endpoint %s needs an interface", s.name).
			WithHelp("Give both sides the same name, such as postgresql, in lower-case letters, digits, _ and -."))
	}
	data, room := s.child("data").fields, MaxData
	if err := checkData(data, &room); err != nil {
		s.fail("data", err)
	} else if data.Len() > 0 {
		e.Data, err = value.JSON(data, value.JSONOptions{ASCII: true})
		s.fail("data", err)
	}
	return e
}

// checkData refuses what JSON would change, and counts down room, since YAML's aliases can make much of little.
func checkData(v value.Value, room *int) error {
	text, isText := v.(value.Str)
	if *room -= 1 + len(text.S); *room < 0 {
		return fmt.Errorf("the data is larger than %d KiB", MaxData>>10)
	}
	var parts []value.Value
	switch v := v.(type) {
	case *value.Dict:
		for key, item := range v.All() {
			if _, ok := key.(value.Str); !ok {
				return diag.Errorf(v.Pos, "the key %s of the data is not text", value.Repr(key)).WithHelp("Put quotes around it.")
			}
			*room -= len(value.Text(key))
			parts = append(parts, item)
		}
	case *value.List:
		parts = v.Items()
	case value.Vaulted:
		return diag.Errorf(v.Pos, "data cannot hold a vaulted value, which the catalog would keep").WithHelp("Take it from a secret option.")
	}
	for _, part := range parts {
		if err := checkData(part, room); err != nil {
			return err
		}
	}
	if isText && jinja.IsTemplate(text.S) {
		return checkTemplate(text)
	}
	return nil
}

func checkTemplate(text value.Str) error {
	if text.Marks.Has(value.Unsafe) {
		return diag.Errorf(text.Pos(), "data cannot hold !unsafe text").WithHelp("Put it between {%% raw %%} and {%% endraw %%}.")
	}
	return diag.At(text.Pos(), jinja.Check(text))
}
