package content

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/fqcn"
)

// RoleLocation is where a role was found.
type RoleLocation struct {
	// Name is the role's name without its collection.
	Name string
	// Collection is empty for a role outside any.
	Collection string
	Path       string
}

// FindRole looks for a role in the given collections, then in the role folders. dirs[0] is the folder of the
// playbook that names the role; the rest, such as the folder that holds a depending role, follow the configured path.
func (f *Finder) FindRole(name string, collections []string, dirs []string) (RoleLocation, error) {
	if role, ok := f.findCollectionRole(name, collections); ok {
		f.noteCollection(role.Collection, false)
		return role, nil
	}
	role, err := f.findPlainRole(name, collections, dirs)
	if err == nil {
		f.note(Use{Name: name, Dir: role.Path})
	}
	return role, err
}

func (f *Finder) findPlainRole(name string, collections []string, dirs []string) (RoleLocation, error) {
	if path := filepath.Join(f.Carried, "roles", name); f.Carried != "" && filepath.IsLocal(name) && isDir(path) {
		return RoleLocation{Name: name, Path: path}, nil
	}
	playbookDir := f.playbookDir
	if len(dirs) > 0 {
		playbookDir, dirs = dirs[0], dirs[1:]
	}
	searched := slices.Concat([]string{filepath.Join(playbookDir, "roles")}, f.paths.RolesPath, dirs, []string{playbookDir})
	for _, dir := range searched {
		path := name
		if !filepath.IsAbs(name) {
			path = filepath.Join(dir, name)
		}
		if path = f.absolute(path); name != "" && isDir(path) {
			return RoleLocation{Name: name, Path: path}, nil
		}
	}
	if path := f.absolute(name); name != "" && isDir(path) {
		return RoleLocation{Name: filepath.Base(name), Path: path}, nil
	}
	return RoleLocation{}, fmt.Errorf("the role '%s' was not found in %s", name, strings.Join(slices.Concat(collections, searched), ":"))
}

func (f *Finder) findCollectionRole(name string, collections []string) (RoleLocation, bool) {
	if collection, resource, full := fqcn.Split(name); full {
		collections, name = []string{collection}, resource
	}
	if name == "" || strings.Contains(name, "/") {
		return RoleLocation{}, false
	}
	for _, collection := range collections {
		dir, installed := f.CollectionDir(collection)
		if path := filepath.Join(dir, "roles", dotsToSlashes(name)); installed && isDir(path) {
			return RoleLocation{Name: filepath.Base(path), Collection: collection, Path: path}, true
		}
	}
	return RoleLocation{}, false
}
