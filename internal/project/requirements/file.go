// Package requirements reads the roles and collections that a requirements.yml or a command line asks for.
package requirements

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/py/yaml"
)

// List is what is asked for.
type List struct {
	Roles       []Role
	Collections []Collection
}

// File is a requirements file.
type File struct {
	Path string
	List
	// RolesOnly says that it has the older form, a bare list.
	RolesOnly bool
}

const shape = "Write `roles:` and `collections:`, each with a list."

// Read reads a file. As in ansible-galaxy, the paths within it start at the working directory, dir.
func Read(path, dir string) (File, error) {
	data, err := Load(path)
	if errors.Is(err, fs.ErrNotExist) {
		return File{}, diag.Errorf(diag.Pos{}, "The requirements file '%s' does not exist.", path)
	} else if err != nil {
		return File{}, err
	}
	return parse(data, path, dir)
}

// Load reads a YAML file that holds no templates.
func Load(path string) (value.Value, error) {
	src, err := yaml.ReadSource(path)
	if err != nil {
		return nil, err
	}
	return yaml.Load(src, yaml.Options{Trusted: true, DuplicateKeys: "ignore"})
}

func parse(data value.Value, path, dir string) (f File, err error) {
	f.Path = path
	switch data := data.(type) {
	case *value.List:
		f.RolesOnly = true
		f.Roles, err = parseRoles(data, dir, true)
		return f, err
	case *value.Dict:
		for _, key := range data.Names() {
			if key != "roles" && key != "collections" {
				return f, diag.Errorf(data.KeyPos(key), "A requirements file cannot have the key '%s'.", key).WithHelp(shape)
			} else if section, _ := data.Get(key); value.Truthy(section) && data.List(key) == nil {
				return f, diag.Errorf(data.KeyPos(key), "'%s' must be a list.", key).WithHelp("Begin each entry with `- `.")
			}
		}
		if f.Roles, err = parseRoles(data.List("roles"), dir, true); err != nil {
			return f, err
		}
		for _, item := range data.List("collections").Items() {
			c, err := parseCollection(item, dir)
			if err != nil {
				return f, diag.At(data.KeyPos("collections"), err)
			}
			f.Collections = append(f.Collections, c)
		}
		return f, nil
	case value.NoneType:
		return f, diag.Errorf(diag.Pos{}, "No requirements found in file '%s'.", path).WithHelp(shape)
	}
	return f, diag.Errorf(value.PosOf(data), "The requirements file '%s' holds neither a list nor a mapping.", path).WithHelp(shape)
}

func parseRoles(list *value.List, dir string, mayInclude bool) (roles []Role, err error) {
	for _, item := range list.Items() {
		if entry, ok := item.(*value.Dict); ok && entry.Has("include") {
			included, err := include(entry, dir, mayInclude)
			if err != nil {
				return nil, diag.At(entry.KeyPos("include"), err)
			}
			roles = append(roles, included...)
			continue
		}
		role, err := ParseRole(item)
		if err == nil {
			err = role.Check()
		}
		if err != nil {
			return nil, diag.At(list.Pos, err)
		}
		roles = append(roles, role)
	}
	return roles, nil
}

func include(entry *value.Dict, dir string, allowed bool) ([]Role, error) {
	if !allowed {
		return nil, diag.Errorf(diag.Pos{}, "An included file cannot include another.").WithHelp("Include both from the first file.")
	}
	data, err := Load(Within(dir, entry.Text("include")))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, diag.Errorf(diag.Pos{}, "The included file '%s' does not exist.", entry.Text("include")).WithHelp("Its path starts at the working directory.")
	} else if err != nil {
		return nil, err
	}
	list, ok := data.(*value.List)
	if !ok {
		return nil, diag.Errorf(diag.Pos{}, "The included file '%s' must be a bare list of roles.", entry.Text("include"))
	}
	return parseRoles(list, dir, false)
}

// Within returns where a path leads from dir.
func Within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// Paths returns the requirements files that some folders have, in the places where AWX looks.
func Paths(dirs ...string) (paths []string) {
	for _, dir := range dirs {
		for _, name := range []string{"requirements", "roles/requirements", "collections/requirements"} {
			for _, suffix := range []string{".yml", ".yaml"} {
				if path := filepath.Join(dir, name+suffix); isFile(path) && !slices.Contains(paths, path) {
					paths = append(paths, path)
				}
			}
		}
	}
	return paths
}

// OfProject reads the Paths of the working directory and of the playbooks' folders, all absolute.
// It passes over a file that is empty, or is another tool's.
func OfProject(dir string, playbookDirs ...string) (files []File, err error) {
	for _, path := range Paths(append([]string{dir}, playbookDirs...)...) {
		data, err := Load(path)
		if err != nil {
			return nil, err
		}
		if top, ok := data.(*value.Dict); value.IsNone(data) || ok && !top.Has("roles") && !top.Has("collections") {
			continue
		}
		file, err := parse(data, path, dir)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// Join returns all that some files ask for.
func Join(files []File) (all List) {
	for _, f := range files {
		all.Roles, all.Collections = append(all.Roles, f.Roles...), append(all.Collections, f.Collections...)
	}
	return all
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// asWritten returns a value's text. A number keeps its spelling, since YAML would make 1.1 of the version 1.10.
func asWritten(entry *value.Dict, key string) string {
	switch v, _ := entry.Get(key); v.(type) {
	case value.Float, value.Int, value.BigInt:
		lines, column := entry.KeyPos(key).Lines(1)
		if len(lines) == 0 {
			break
		}
		line := []rune(lines[0])
		number := regexp.MustCompile(`^["']?` + regexp.QuoteMeta(key) + `["']?\s*:\s*([0-9][0-9a-fA-F_.]*)\s*($|[,}#])`)
		if found := number.FindStringSubmatch(string(line[min(max(column-1, 0), len(line)):])); found != nil {
			return found[1]
		}
	}
	return entry.Text(key)
}

// scalars fails if one of the keys holds a list or a mapping.
func scalars(entry *value.Dict, keys ...string) error {
	for _, key := range keys {
		if entry.List(key) != nil || entry.Dict(key) != nil {
			return diag.Errorf(entry.KeyPos(key), "'%s' must be text.", key).WithHelp("Put it in quotes.")
		}
	}
	return nil
}
