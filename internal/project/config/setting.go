package config

import (
	"cmp"
	"iter"
	"reflect"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// setting is one tagged field of Config.
type setting struct {
	name     string
	keys     []string // section.key
	env      []string
	tag      reflect.StructTag
	variable reflect.Value
}

func (c *Config) settings() iter.Seq[setting] {
	return func(yield func(setting) bool) { walkSettings(reflect.ValueOf(c).Elem(), yield) }
}

func walkSettings(group reflect.Value, yield func(setting) bool) bool {
	for field, variable := range group.Fields() {
		if field.Anonymous && !walkSettings(variable, yield) {
			return false
		}
		if field.Tag != "" && !yield(newSetting(field.Tag, variable)) {
			return false
		}
	}
	return true
}

func newSetting(tag reflect.StructTag, variable reflect.Value) setting {
	s := setting{keys: strings.Split(tag.Get("ini"), ","), tag: tag, variable: variable}
	for i, key := range s.keys {
		if !strings.Contains(key, ".") {
			s.keys[i] = "defaults." + key
		}
	}
	section, key, _ := strings.Cut(strings.ToUpper(s.keys[0]), ".")
	env := "ANSIBLE_" + key
	if section == "MUSTER" {
		key = "MUSTER_" + key
		env = key
	}
	if listed, ok := tag.Lookup("env"); ok {
		env = listed
	}
	s.name, s.env = cmp.Or(tag.Get("name"), key), strings.Split(env, ",")
	return s
}

// mayBeEmpty reports whether nothing is a value of its own, with which a variable can undo what the file says.
func (s setting) mayBeEmpty() bool {
	kind := s.variable.Kind()
	return (kind == reflect.String || kind == reflect.Slice) && s.tag.Get("default") == "" && s.tag.Get("oneof") == ""
}

// Setting returns a setting by the name that ansible-config gives it, and its origin:
// "default", the path of the file, or "env: " and the variable.
func (c *Config) Setting(name string) (v value.Value, origin string, ok bool) {
	if name == "CONFIG_FILE" {
		return noneIfEmpty(c.File), DefaultOrigin, true
	}
	for s := range c.settings() {
		if s.name != name || name == "-" {
			continue
		}
		if origin, set := c.origins[name]; set {
			return value.From(s.variable.Interface()), origin, true
		}
		return s.unsetValue(), DefaultOrigin, true
	}
	return nil, "", false
}

// unsetValue is the value of a setting that the user has left alone. A text or a number with no default is None.
func (s setting) unsetValue() value.Value {
	if kind := s.variable.Kind(); s.variable.IsZero() && s.tag.Get("default") == "" && (kind == reflect.String || kind == reflect.Int) {
		return value.None
	}
	return value.From(s.variable.Interface())
}

func noneIfEmpty(s string) value.Value {
	if s == "" {
		return value.None
	}
	return value.String(s)
}

// PosOf returns where the file gives a setting its value, if it does.
func (c *Config) PosOf(name string) diag.Pos {
	for s := range c.settings() {
		if s.name == name && c.origins[name] == c.File {
			given, _ := loader{lookupEnv: c.Process.Lookup}.chosen(c, s)
			return given.pos
		}
	}
	return diag.Pos{}
}

// INI returns any entry of the file, such as a plugin's option.
func (c *Config) INI(section, key string) (string, bool) {
	if entry := c.ini.get(section + "." + key); entry != nil {
		return unquote(entry.text), true
	}
	return "", false
}
