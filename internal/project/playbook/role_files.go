package playbook

import (
	"os"
	"path/filepath"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// entryPoints are the files of a role to use in place of main.yml.
type entryPoints struct{ tasks, handlers, vars, defaults string }

// roleFiles is the content of a role's folder. It is read once, however often the role is used.
type roleFiles struct {
	realPath, tasksPath, handlersPath string
	tasks, handlers                   value.Value
	defaults, vars                    *value.Dict
	meta, argumentSpecs               *value.Dict
}

type roleFilesKey struct {
	path string
	entryPoints
}

func (b *builder) roleFiles(path string, from entryPoints) (*roleFiles, error) {
	key := roleFilesKey{path, from}
	if known, ok := b.roles.Load(key); ok {
		return known.(*roleFiles), nil
	}
	files, err := b.readRole(path, from)
	if err == nil {
		b.roles.Store(key, files)
	}
	return files, err
}

func (b *builder) readRole(path string, from entryPoints) (files *roleFiles, err error) {
	files = &roleFiles{}
	if files.realPath, err = filepath.EvalSymlinks(path); err != nil {
		return nil, err
	}
	if files.vars, err = b.roleMapping(path, "vars", from.vars); err != nil {
		return nil, err
	}
	if files.defaults, err = b.roleMapping(path, "defaults", from.defaults); err != nil {
		return nil, err
	}
	if files.meta, err = b.roleMapping(path, "meta", ""); err != nil {
		return nil, err
	}
	specs := files.meta
	if found, _ := b.findInRole(path, "meta", "argument_specs"); len(found) > 0 {
		if specs, err = b.roleMapping(path, "meta", "argument_specs"); err != nil {
			return nil, err
		}
	}
	files.argumentSpecs = specs.Dict("argument_specs")
	if files.tasksPath, files.tasks, err = b.roleList(path, "tasks", from.tasks); err != nil {
		return nil, err
	}
	files.handlersPath, files.handlers, err = b.roleList(path, "handlers", from.handlers)
	return files, err
}

// findInRole finds main, or the named entry point, in one of a role's folders.
func (b *builder) findInRole(rolePath, kind, name string) ([]string, error) {
	dir := filepath.Join(rolePath, kind)
	if !exists(dir) && (name == "" || !b.Profile.MissingEntryFailsTask) {
		return nil, nil
	}
	stem, endings := name, []string{"", ".yml", ".yaml", ".json"}
	if name == "" {
		stem, endings = "main", []string{".yml", ".yaml", ".json", ""}
	}
	for _, ending := range endings {
		path := filepath.Join(dir, stem+ending)
		if filepath.IsAbs(stem) {
			path = filepath.Clean(stem + ending)
		}
		info, err := os.Stat(path)
		switch {
		case err != nil:
		case !strings.HasPrefix(path, dir+"/"):
			return nil, b.missingEntry("Failed loading '%s' for role (%s) as it is not inside the expected role path: '%s'", path, filepath.Base(rolePath), dir)
		case !info.IsDir():
			return []string{path}, nil
		case kind == "vars" || kind == "defaults":
			return b.Files.FindVarsFiles(dir, stem+ending), nil
		}
	}
	if name == "" {
		return nil, nil
	}
	return nil, b.missingEntry("Could not find specified file in role: %s/%s", kind, name)
}

func (b *builder) missingEntry(format string, args ...any) error {
	err := diag.Errorf(diag.Pos{}, format, args...)
	if b.Profile.MissingEntryFailsTask {
		return NotFoundError{err}
	}
	return err
}

func (b *builder) roleMapping(rolePath, kind, name string) (*value.Dict, error) {
	paths, err := b.findInRole(rolePath, kind, name)
	if err != nil {
		return nil, err
	}
	var all *value.Dict
	for _, path := range paths {
		data, err := b.Files.Load(path)
		if err != nil {
			return nil, err
		}
		part, ok := data.(*value.Dict)
		if !ok && value.Truthy(data) {
			return nil, diag.Errorf(value.PosOf(data), "The %s/main.yml file for role '%s' must contain a dictionary of variables", kind, filepath.Base(rolePath))
		}
		all = Combine(all, part, b.mergesHashes())
	}
	if kind != "meta" {
		WarnIfReserved(b.Warn, b.Profile, all)
	}
	return all, nil
}

func (b *builder) roleList(rolePath, kind, name string) (string, value.Value, error) {
	paths, err := b.findInRole(rolePath, kind, name)
	if len(paths) == 0 {
		return filepath.Join(rolePath, kind, "main.yml"), nil, err
	}
	data, err := b.Files.Load(paths[0])
	if !value.Truthy(data) {
		return paths[0], nil, err
	}
	if _, ok := data.(*value.List); !ok {
		err = diag.Errorf(value.PosOf(data), "The %s/main.yml file for role '%s' must contain a list of tasks.", kind, filepath.Base(rolePath))
	}
	return paths[0], data, err
}

// Combine lays one set of variables over another, changing neither. merge is hash_behaviour=merge.
func Combine(base, over *value.Dict, merge bool) *value.Dict {
	switch {
	case base.Len() == 0:
		return over
	case over.Len() == 0:
		return base
	case merge:
		return value.Merge(base, over)
	}
	return base.Copy().Update(over)
}
