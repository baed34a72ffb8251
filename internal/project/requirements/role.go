package requirements

import (
	"cmp"
	"path/filepath"
	"strings"

	"muster/internal/base/credential"
	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// Role is a role to install.
type Role struct {
	// Name is its folder, and Src a name on Galaxy, an archive or a repository.
	Name, Src    string
	SCM, Version string
	// Given is the version with the type that it was written in, as .galaxy_install_info repeats it.
	Given value.Value
	Pos   diag.Pos
}

func (r Role) String() string {
	if r.Version == "" {
		return r.Name
	}
	return r.Name + " (" + r.Version + ")"
}

// ParseRole reads `SRC[,VERSION[,NAME]]`, or a mapping.
func ParseRole(item value.Value) (r Role, err error) {
	switch item := item.(type) {
	case value.Str:
		r, err = roleOfLine(item)
	case *value.Dict:
		r, err = roleOfMapping(item)
	default:
		err = diag.Errorf(value.PosOf(item), "A role must be text or a mapping, and %s is neither.", value.Repr(item))
	}
	if r.Version != "" && (r.Given == nil || value.Text(r.Given) != r.Version) {
		r.Given = value.String(r.Version)
	}
	r.Src, r.Given = cmp.Or(r.Src, r.Name), cmp.Or(r.Given, value.None)
	return r, err
}

func roleOfLine(line value.Str) (Role, error) {
	parts := strings.Split(strings.TrimSpace(line.S), ",")
	if len(parts) > 3 {
		return Role{}, diag.Errorf(line.Pos(), "The role '%s' has too many commas.", credential.MaskText(line.S)).WithHelp("Write SOURCE[,VERSION[,NAME]].")
	}
	parts = append(parts, "", "")
	r := Role{Name: cmp.Or(parts[2], nameOf(parts[0])), Version: parts[1], Pos: line.Pos()}
	r.SCM, r.Src = cutSCM(parts[0], "")
	return r, nil
}

func roleOfMapping(entry *value.Dict) (Role, error) {
	r := Role{Name: cmp.Or(entry.Text("role"), asWritten(entry, "name")), Src: entry.Text("src"), Version: asWritten(entry, "version"), Pos: entry.Pos}
	r.Given, _ = entry.Get("version")
	r.SCM, r.Src = cutSCM(r.Src, entry.Text("scm"))
	if !entry.Has("role") {
		r.Given = cmp.Or[value.Value](r.Given, value.String(""))
		if strings.Contains(r.Src, "github.com") && strings.Contains(r.Src, "http") && !strings.HasSuffix(r.Src, ".tar.gz") {
			r.SCM = cmp.Or(r.SCM, "git")
		}
	}
	r.Name = cmp.Or(r.Name, nameOf(r.Src))
	return r, scalars(entry, "role", "name", "src", "scm", "version")
}

// cutSCM takes `git+` off an address. A plus further on belongs to the address.
func cutSCM(src, otherwise string) (scm, rest string) {
	if scm, rest, found := strings.Cut(src, "+"); found && !strings.ContainsAny(scm, "/:@.") {
		return scm, rest
	}
	return otherwise, src
}

// nameOf returns the folder for a role that is given by its address alone.
func nameOf(src string) string {
	if !strings.Contains(src, "://") && !strings.Contains(src, "@") {
		return src
	}
	src, _, _ = strings.Cut(src, "?") // which may hold a token
	name := strings.TrimSuffix(strings.TrimSuffix(src[strings.LastIndexByte(src, '/')+1:], ".git"), ".tar.gz")
	name, _, _ = strings.Cut(name, ",")
	return name
}

// Check refuses a role that could not be installed, or only outside the roles' folder.
func (r Role) Check() error {
	switch {
	case r.Name == "":
		return diag.Errorf(r.Pos, "This role has no name.").WithHelp("Give it a `name`, or a `src` that ends in one.")
	case !filepath.IsLocal(r.Name) || filepath.Clean(r.Name) == ".":
		return diag.Errorf(r.Pos, "The role '%s' would be installed outside the folder for roles.", r.Name).WithHelp("Give it a plain `name`, or write SOURCE,VERSION,NAME.")
	case r.SCM != "" && r.SCM != "git" && r.SCM != "hg":
		return diag.Errorf(r.Pos, "The scm '%s' is not supported.", r.SCM).WithHelp("Use git or hg.")
	}
	return nil
}

// IsLocal reports whether a dependency is a bare name or a template, which no source can have.
func (r Role) IsLocal() bool {
	return r.SCM == "" && (!strings.Contains(r.Name+r.Src, ".") || strings.Contains(r.Src, "{{"))
}

// RoleMeta returns the path of a role's meta/main.yml, or "".
func RoleMeta(dir string) string { return inMeta(dir, "main") }

func inMeta(dir, name string) string {
	for _, suffix := range []string{".yml", ".yaml"} {
		if path := filepath.Join(dir, "meta", name+suffix); isFile(path) {
			return path
		}
	}
	return ""
}

// OfRole returns what the role in a folder depends on, by its meta/main.yml and meta/requirements.yml.
func OfRole(dir string) (roles []Role, err error) {
	for _, name := range []string{"main", "requirements"} {
		path := inMeta(dir, name)
		if path == "" {
			continue
		}
		data, err := Load(path)
		if err != nil {
			return nil, err
		}
		if meta, ok := data.(*value.Dict); ok && name == "main" {
			data, _ = meta.Get("dependencies")
		}
		list, ok := data.(*value.List)
		if !ok && data != nil && value.Truthy(data) {
			return nil, diag.Errorf(value.PosOf(data), "The dependencies in meta/%s must be a list.", filepath.Base(path))
		}
		for _, item := range list.Items() {
			role, err := ParseRole(item)
			if err != nil {
				return nil, err
			} else if !role.IsLocal() {
				roles = append(roles, role)
			}
		}
	}
	return roles, nil
}
