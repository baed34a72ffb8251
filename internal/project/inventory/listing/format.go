package listing

import (
	"cmp"
	"errors"
	"strings"

	"github.com/BurntSushi/toml"

	"muster/internal/base/value"
	"muster/internal/py/yaml/emit"
)

// Format is a syntax to write in.
type Format int

// The formats.
const (
	JSON Format = iota
	YAML
	TOML
)

func (l *Lister) encode(data value.Value) (string, error) {
	switch l.Format {
	case YAML:
		return emit.Dump(data, emit.Options{})
	case TOML:
		return l.encodeTOML(data)
	}
	text, err := value.JSON(data, value.JSONOptions{Indent: 4, SortKeys: true})
	return text + "\n", err
}

// mapLeaves returns a copy of v with change applied to all that is not a list or a dict.
func mapLeaves(v value.Value, change func(value.Value) value.Value) value.Value {
	switch v := v.(type) {
	case *value.List:
		list := value.NewList()
		for _, item := range v.Items() {
			list.Append(mapLeaves(item, change))
		}
		return list
	case *value.Dict:
		dict := value.NewDictSize(v.Len())
		for key, item := range v.All() {
			dict.SetKey(key, mapLeaves(item, change))
		}
		return dict
	}
	return change(v)
}

// tagged wraps the strings that must not become templates when the JSON is read back as an inventory.
func (l *Lister) tagged(vars *value.Dict) value.Value {
	if l.Format != JSON {
		return vars
	}
	return mapLeaves(vars, func(v value.Value) value.Value {
		s, ok := v.(value.Str)
		if ok && (s.Marks.Has(value.Unsafe) || !s.Marks.Has(value.Trusted) && !l.Profile.PlainInventoryListing) {
			return value.NewDict().Set("__ansible_unsafe", s)
		}
		return v
	})
}

func (l *Lister) decrypted(data value.Value) (plain value.Value, err error) {
	plain = mapLeaves(data, func(v value.Value) value.Value {
		if vaulted, ok := v.(value.Vaulted); ok && err == nil {
			v, err = l.Decrypt(vaulted)
		}
		return v
	})
	return plain, err
}

func (l *Lister) encodeTOML(data value.Value) (string, error) {
	var unfit error
	plain := tomlData(data, &unfit)
	if unfit != nil {
		return "", unfit
	}
	var out strings.Builder
	encoder := toml.NewEncoder(&out)
	encoder.Indent = ""
	err := encoder.Encode(plain)
	return out.String(), err
}

func tomlData(v value.Value, unfit *error) any {
	switch v := v.(type) {
	case value.Str:
		return v.S
	case value.Bool, value.Int, value.Float:
		return v
	case value.Time:
		return tomlTime(v.ISO("T"))
	case *value.List:
		items := make([]any, v.Len())
		for i, item := range v.Items() {
			items[i] = tomlData(item, unfit)
		}
		return items
	case *value.Dict:
		table := make(map[string]any, v.Len())
		for key, item := range v.Fields() {
			table[key] = tomlData(item, unfit)
		}
		return table
	}
	*unfit = cmp.Or(*unfit, errors.New("The source inventory contains a value of type "+v.TypeName()+", which cannot be represented in TOML; use JSON or --yaml"))
	return nil
}

type tomlTime string

func (t tomlTime) MarshalTOML() ([]byte, error) { return []byte(t), nil }
