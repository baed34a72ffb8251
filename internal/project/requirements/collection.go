package requirements

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"muster/internal/base/credential"
	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// Type is the kind of place that a role or a collection comes from.
type Type string

// The values of a collection's `type`.
const (
	Galaxy  Type = "galaxy"
	Git     Type = "git"
	URL     Type = "url"
	Archive Type = "file"
	Dir     Type = "dir"
	Subdirs Type = "subdirs"
)

// Collection is a collection to install, or a place that has some.
type Collection struct {
	Type Type
	// Name is known only for the type Galaxy, whose Source is a server or empty.
	Name, Source string
	Range        Range
	// Ref and Subdir are for Git.
	Ref, Subdir string
	// Signed says that signatures are to be checked.
	Signed bool
	Pos    diag.Pos
}

// IsName reports whether text has the form namespace.collection.
func IsName(text string) bool {
	namespace, name, _ := strings.Cut(text, ".")
	return isIdentifier(namespace) && isIdentifier(name)
}

func isIdentifier(text string) bool {
	for i, r := range text {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			return false
		}
	}
	return text != ""
}

// ParseCollection reads a word of a command line: a place, or a name as in `acme.web:1.2.0` or `acme.web>=1.2`.
func ParseCollection(word, dir string) (Collection, error) {
	if at := strings.IndexAny(word, ":<>=!"); at > 0 && IsName(strings.TrimSpace(word[:at])) && typeOf(word, dir) == "" {
		return NewCollection(strings.TrimSpace(word[:at]), strings.TrimPrefix(word[at:], ":"), dir)
	}
	return NewCollection(word, "", dir)
}

// NewCollection returns the requirement for a name or a place, as a collection's dependencies give it.
func NewCollection(name, version, dir string) (Collection, error) {
	return Collection{Name: name}.completed(version, dir)
}

func parseCollection(item value.Value, dir string) (c Collection, err error) {
	entry, ok := item.(*value.Dict)
	if !ok {
		c, err = ParseCollection(value.Text(item), dir)
	} else if err = scalars(entry, "name", "source", "type", "version"); err == nil {
		c = Collection{Type: Type(entry.Text("type")), Name: entry.Text("name"), Source: entry.Text("source"), Signed: entry.Flag("signatures")}
		c, err = c.completed(asWritten(entry, "version"), dir)
	}
	c.Pos = value.PosOf(item)
	return c, diag.At(c.Pos, err)
}

func (c Collection) completed(version, dir string) (_ Collection, err error) {
	if c.Type == "" {
		if c.Type = Galaxy; !IsName(c.Name) {
			c.Type, c.Source = cmp.Or(typeOf(c.Name, dir), Galaxy), ""
		}
	}
	if c.Type != Galaxy {
		c.Name, c.Source = "", cmp.Or(c.Source, c.Name)
	}
	switch {
	case !slices.Contains([]Type{Galaxy, Git, URL, Archive, Dir, Subdirs}, c.Type):
		return c, diag.Errorf(diag.Pos{}, "A collection cannot have the type '%s'.", c.Type).WithHelp("Use galaxy, git, url, file, dir or subdirs.")
	case c.Name == "" && (c.Type == Galaxy || c.Source == ""):
		return c, diag.Errorf(diag.Pos{}, "This collection has no name.").WithHelp("Give it a `name`.")
	case c.Type == Galaxy && !IsName(c.Name):
		return c, diag.Errorf(diag.Pos{}, "'%s' is neither a collection's name nor a place that has one.", credential.MaskText(c.Name)).
			WithHelp("Write NAMESPACE.NAME, git+URL, an archive's URL or path, or a folder that has galaxy.yml.")
	case c.Type == Git:
		address, ref, _ := strings.Cut(strings.TrimPrefix(c.Source, "git+"), ",")
		c.Source, c.Subdir, _ = strings.Cut(address, "#")
		if c.Ref = cmp.Or(ref, version); c.Ref == "*" || c.Ref == "HEAD" {
			c.Ref = ""
		}
		if c.Subdir = filepath.Clean("./" + c.Subdir); !filepath.IsLocal(c.Subdir) {
			return c, diag.Errorf(diag.Pos{}, "The folder '%s' is outside the repository.", c.Subdir)
		}
		return c, nil
	case c.Type != Galaxy && c.Type != URL:
		c.Source = filepath.Clean(c.Source)
	}
	c.Range, err = ParseRange(version)
	return c, err
}

func typeOf(place, dir string) Type {
	lower, path := strings.ToLower(place), Within(dir, place)
	switch {
	case place == "":
	case strings.HasPrefix(place, "git+"), strings.HasPrefix(place, "git@"):
		return Git
	case strings.HasPrefix(lower, "http://"), strings.HasPrefix(lower, "https://"):
		return URL
	case isFile(path):
		return Archive
	case isCollection(path):
		return Dir
	case len(CollectionsIn(path)) > 0:
		return Subdirs
	}
	return ""
}

func isCollection(dir string) bool {
	return isFile(filepath.Join(dir, "MANIFEST.json")) || isFile(filepath.Join(dir, "galaxy.yml"))
}

// CollectionsIn returns "." if a folder is a collection, and else the names of its folders that are.
func CollectionsIn(dir string) (names []string) {
	if isCollection(dir) {
		return []string{"."}
	}
	entries, _ := os.ReadDir(dir) // what is no folder has none
	for _, entry := range entries {
		if name := entry.Name(); name[0] != '.' && isCollection(filepath.Join(dir, name)) {
			names = append(names, name)
		}
	}
	return names
}
