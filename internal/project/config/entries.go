package config

import (
	"cmp"
	_ "embed"
	"reflect"
	"slices"
	"strings"

	"muster/internal/base/compat"
	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// Entry is a setting as `muster config` shows it.
type Entry struct {
	// Type and Plugin are "" for a base setting.
	Type, Plugin, Name string
	Value              value.Value
	// Origin is DefaultOrigin, the path of the file, or "env: " and the variable.
	Origin string

	Description string
	// Kind is the word that Ansible has for the type of the value.
	Kind    string
	Default value.Value
	Choices []string
	// Keys are section.key. Of several keys or variables, the last that is set wins.
	Keys, Variables []string
}

// DefaultOrigin is the origin of a value that the user has not set.
const DefaultOrigin = "default"

// GalaxyServerType is the Type of a Galaxy server's options, whose Plugin is the server.
const GalaxyServerType = "galaxy_server"

//go:embed descriptions.txt
var descriptions string

const unusedDescription = "Muster does not use this setting. Ansible's own commands and plugins still read it."

// Entries returns every setting as the file and the environment give it, without what flags have changed since.
// They are sorted by type, plugin and name.
func (c *Config) Entries(profile *compat.Profile) ([]Entry, error) {
	dir, err := c.Process.Abs("")
	if err != nil {
		return nil, err
	}
	// Load has given the warnings already.
	r := &entryReader{config: c, loader: loader{lookupEnv: c.Process.Lookup, cwd: dir, warn: func(diag.Warning) {}}}
	r.entries = []Entry{{Name: "CONFIG_FILE", Value: noneIfEmpty(c.File), Description: describe("CONFIG_FILE"), Kind: "path", Default: value.None}}
	for s := range c.settings() {
		if s.name == "COLLECTIONS_PATHS" && profile.PluralCollectionsPath {
			older, _ := reflect.TypeFor[Paths]().FieldByName("OlderCollectionsPath")
			plural := newSetting(older.Tag, s.variable)
			s.keys, s.env = plural.keys, plural.env
		}
		if s.name == "DEFAULT_JINJA2_NATIVE" && !profile.RendersToText {
			s.tag = `default:"true" ` + s.tag
		}
		r.addViews(s, describe(s.keys...))
	}
	walkSettings(reflect.ValueOf(new(Galaxy)).Elem(), func(s setting) bool {
		r.addViews(s, describe(s.keys...))
		return true
	})
	var rest unused
	walkSettings(reflect.ValueOf(&rest).Elem(), func(s setting) bool {
		r.addViews(s, unusedDescription)
		return true
	})
	r.addGalaxyServers()
	slices.SortFunc(r.entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Plugin, b.Plugin), cmp.Compare(a.Name, b.Name))
	})
	return r.entries, r.err
}

// describe finds the line about a setting, by the last of its keys that has one. A key in [defaults] goes without its section.
func describe(keys ...string) string {
	for _, key := range slices.Backward(keys) {
		if _, rest, found := strings.Cut("\n"+descriptions, "\n"+strings.TrimPrefix(key, "defaults.")+": "); found {
			line, _, _ := strings.Cut(rest, "\n")
			return line
		}
	}
	return ""
}

type entryReader struct {
	loader
	config  *Config
	entries []Entry
	err     error
}

// addViews adds a setting under each name that Ansible has for it.
func (r *entryReader) addViews(s setting, description string) {
	options := s.tag.Get("plugin")
	for option := range strings.FieldsFuncSeq(options, func(c rune) bool { return c == ',' }) {
		parts := strings.Split(option, ".")
		r.add(s, Entry{Type: parts[0], Plugin: parts[1], Name: parts[2], Description: description})
	}
	if options != "" {
		// The later keys and variables are the plugin's own.
		s.keys, s.env = s.keys[:1], s.env[:1]
	}
	if s.tag.Get("base") == "text" {
		s.tag = `path:"" ` + s.tag
	}
	if s.name != "-" && (options == "" || s.tag.Get("name") != "") {
		r.add(s, Entry{Name: s.name, Description: description})
	}
}

func (r *entryReader) addGalaxyServers() {
	at := slices.IndexFunc(r.entries, func(e Entry) bool { return e.Name == "GALAXY_SERVER_LIST" })
	if at < 0 {
		return
	}
	servers, _ := r.entries[at].Value.(*value.List)
	for _, item := range servers.Items() {
		server := value.Text(item)
		for s := range (&GalaxyServer{Name: server}).settings() {
			name := strings.ToLower(s.name)
			r.add(s, Entry{Type: GalaxyServerType, Plugin: server, Name: name, Description: describe("galaxy_server." + name)})
		}
	}
}

func (r *entryReader) add(s setting, e Entry) {
	e.Kind, e.Keys, e.Variables = s.kind(), s.keys, slices.DeleteFunc(slices.Clone(s.env), func(name string) bool { return name == "" })
	if allowed := s.tag.Get("oneof"); allowed != "" {
		e.Choices = strings.Split(allowed, ",")
	}
	e.Default, _ = r.read(setting{name: s.name, tag: s.tag, variable: s.variable})
	if e.Value, e.Origin = r.read(s); e.Origin != DefaultOrigin || s.tag.Get("shown") != "set" {
		r.entries = append(r.entries, e)
	}
}

// read resolves a setting afresh, by the rules of Load.
func (r *entryReader) read(s setting) (v value.Value, origin string) {
	scratch := &Config{File: r.config.File, Home: r.config.Home, ini: r.config.ini, origins: map[string]string{}}
	s.variable = reflect.New(s.variable.Type()).Elem()
	r.err = cmp.Or(r.err, r.apply(scratch, s))
	if origin, set := scratch.origins[s.name]; set {
		return value.From(s.variable.Interface()), origin
	}
	return s.unsetValue(), DefaultOrigin
}

func (s setting) kind() string {
	if kind, isPath := map[string]string{"one": "path", ":": "pathspec", ",": "pathlist"}[s.tag.Get("path")]; isPath {
		return kind
	}
	kinds := map[reflect.Kind]string{reflect.Bool: "boolean", reflect.Int: "integer", reflect.Float64: "float", reflect.Slice: "list"}
	return cmp.Or(kinds[s.variable.Kind()], "string")
}
