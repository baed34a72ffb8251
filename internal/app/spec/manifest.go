package spec

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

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

	Provides Endpoints `json:"provides,omitempty"`
	Requires Endpoints `json:"requires,omitempty"`
	Actions  Actions   `json:"actions,omitempty"`
	// Reads is not written in app.yaml, but found in the role.
	Reads []Field `json:"reads,omitempty"`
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
	top.allow("format", "name", "summary", "bases", "architectures", "config", "provides", "requires", "actions")
	m := &Manifest{
		Name: top.text("name"), Summary: top.text("summary"),
		Bases: top.list("bases", CheckBase), Architectures: top.list("architectures", checkArchitecture),
	}
	if m.Name == "" {
		top.failf("name", "%s has no name", ManifestFile)
	}
	top.fail("name", CheckName(m.Name))
	if len(m.Bases) > maxBases {
		top.failf("bases", "there are more than %d bases", maxBases)
	}
	m.Options, m.Actions = top.child("config").options("an option"), top.child("actions").actions()
	m.Provides, m.Requires = top.child("provides").endpoints(), top.child("requires").endpoints()
	for _, name := range m.EndpointNames() {
		if m.Provides[name] != (Endpoint{}) && m.Requires[name] != (Endpoint{}) {
			top.child("requires").failf(name, "%s is the name of an endpoint in provides too", name)
		}
	}
	return m, problem
}

func (s section) checkFormat() {
	given := s.get("format")
	if version, err := strconv.Atoi(value.Text(given)); err == nil {
		s.fail("format", CheckVersion(ManifestFile, version, manifestVersion))
	} else if !value.IsNone(given) {
		s.failf("format", "format must be a whole number")
	}
}
