package spec

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/py/yaml"
)

// ManifestFile describes the application whose folder it is in.
const ManifestFile = "app.yaml"

const (
	manifestVersion = 1
	maxManifestSize = 256 << 10
	maxBases        = 32
)

// Manifest is what app.yaml says.
type Manifest struct {
	Name    string `json:"name"`
	Summary string `json:"summary,omitempty"`
	// Bases are in order of preference.
	Bases         []string `json:"bases"`
	Architectures []string `json:"architectures"`
	Options       Options  `json:"config,omitempty"`
}

// CheckVersion refuses a stored format that a newer muster wrote.
func CheckVersion(what string, version, newest int) error {
	switch {
	case version < 1:
		return fmt.Errorf("%s has no format version, so muster did not write it", what)
	case version > newest:
		return diag.Errorf(diag.Pos{}, "%s has format version %d, and this muster reads up to version %d", what, version, newest).
			WithHelp("Use a newer muster.")
	}
	return nil
}

// LoadManifest reads the app.yaml of a folder.
func LoadManifest(dir string) (*Manifest, error) {
	path := filepath.Join(dir, ManifestFile)
	file, err := os.Open(path)
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, "%s is not an application: %w", dir, err).WithHelp("Start one with 'muster app init'.")
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxManifestSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxManifestSize {
		return nil, fmt.Errorf("%s is larger than %d KiB", path, maxManifestSize>>10)
	}
	return ParseManifest(&diag.Source{Path: path, Text: string(text)})
}

// ParseManifest reads the text of an app.yaml.
func ParseManifest(src *diag.Source) (*Manifest, error) {
	// Trusted text knows its position. None of it is ever evaluated.
	data, err := yaml.Load(src, yaml.Options{Trusted: true, DuplicateKeys: "error"})
	if err != nil {
		return nil, err
	}
	var problem error
	top := section{problem: &problem}.open(data, ManifestFile, diag.Pos{Src: src, Line: 1, Col: 1})
	top.checkFormat()
	top.allow("format", "name", "summary", "bases", "architectures", "config")
	m := &Manifest{
		Name: top.text("name"), Summary: top.text("summary"),
		Bases: top.list("bases", CheckBase), Architectures: top.list("architectures", checkArchitecture),
		Options: Options{},
	}
	if m.Name == "" {
		top.failf("name", "%s has no name", ManifestFile)
	}
	top.fail("name", CheckName(m.Name))
	if len(m.Bases) > maxBases {
		top.failf("bases", "there are more than %d bases", maxBases)
	}
	config := top.child("config")
	for _, key := range config.fields.Keys() {
		name := value.Text(key)
		if _, isText := key.(value.Str); !isText || !isWord(name, "_-") {
			config.failf(name, "%s is not a name for an option: use lower-case letters, digits, _ and -", value.Repr(key))
		}
		m.Options[name] = config.child(name).option()
	}
	return m, problem
}

// section is a mapping of app.yaml. Sections share the first problem that any of them finds.
type section struct {
	name    string
	pos     diag.Pos
	fields  *value.Dict
	problem *error
}

func (s section) open(v value.Value, name string, pos diag.Pos) section {
	fields, ok := v.(*value.Dict)
	opened := section{name: name, pos: pos, fields: fields, problem: s.problem}
	if !ok {
		opened.fields = value.NewDict()
	}
	if !ok && !value.IsNone(v) {
		opened.failf("", "%s must be a mapping, not a %s", name, v.TypeName())
	}
	return opened
}

func (s section) get(key string) value.Value {
	if v, found := s.fields.Get(key); found {
		return v
	}
	return value.None
}

func (s section) child(key string) section { return s.open(s.get(key), key, s.fields.KeyPos(key)) }

func (s section) fail(key string, err error) {
	if *s.problem == nil && err != nil {
		*s.problem = diag.At(s.fields.KeyPos(key).Or(s.pos), err)
	}
}

func (s section) failf(key, format string, args ...any) { s.fail(key, fmt.Errorf(format, args...)) }

func (s section) allow(keys ...string) {
	for _, key := range s.fields.Keys() {
		if name := value.Text(key); !slices.Contains(keys, name) {
			s.fail(name, diag.Errorf(diag.Pos{}, "%s has no key %q", s.name, name).WithHelp("Its keys are %s.", strings.Join(keys, ", ")))
		}
	}
}

func (s section) checkFormat() {
	given := s.get("format")
	if version, err := strconv.Atoi(value.Text(given)); err == nil {
		s.fail("format", CheckVersion(ManifestFile, version, manifestVersion))
	} else if !value.IsNone(given) {
		s.failf("format", "format must be a whole number")
	}
}

func (s section) text(key string) string {
	v := s.get(key)
	text, ok := v.(value.Str)
	if !ok && !value.IsNone(v) {
		s.fail(key, diag.Errorf(diag.Pos{}, "%s must be text, not a %s", key, v.TypeName()).WithHelp("Put quotes around it."))
	}
	return text.S
}

func (s section) list(key string, check func(string) error) (texts []string) {
	items, ok := s.get(key).(*value.List)
	if !ok || items.Len() == 0 {
		s.failf(key, "%s must be a list with at least one entry", key)
		return nil
	}
	for _, item := range items.Items() {
		text := value.Text(item)
		err := check(text)
		if slices.Contains(texts, text) {
			err = fmt.Errorf("%s lists %s twice", key, text)
		}
		if err != nil {
			s.fail(key, diag.At(value.PosOf(item), err))
			return nil
		}
		texts = append(texts, text)
	}
	return texts
}

func (s section) option() Option {
	s.allow("type", "default", "description", "secret")
	o := Option{Type: s.text("type"), Description: s.text("description")}
	if !slices.Contains(optionTypes(), o.Type) {
		s.failf("type", "the option %s needs a type: %s", s.name, strings.Join(optionTypes(), ", "))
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
