package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/py/pypath"
)

func (e *entry) directory(ctx context.Context) (module.Result, error) {
	path, state := e.target()
	delta := e.newDelta(path, state, fileops.Directory)
	result := module.Result{Changed: true, Data: fileResult{Path: path, Diff: delta}}
	if state == fileops.Absent {
		return result, e.makeDirs(ctx, path, delta)
	}
	if state != fileops.Directory {
		return result, module.Failf("%s already exists as a %s", path, state).Set("path", path)
	}
	var err error
	if result.Changed, err = e.adjust(ctx, path, delta); err != nil || !e.recurse {
		return result, err
	}
	below, err := e.adjustBelow(ctx, path, map[string]bool{fileops.Realpath(path): true})
	result.Changed = result.Changed || below
	return result, err
}

// makeDirs makes path and its missing parents, each with the attributes.
func (e *entry) makeDirs(ctx context.Context, path string, delta *fileops.Delta) error {
	if e.o.Dry {
		return nil
	}
	if path == "" {
		return e.failf("There was an issue creating  as requested: [Errno 2] No such file or directory: ''")
	}
	for end := 1; end <= len(path); end++ {
		dir := path[:end]
		if end < len(path) && path[end] != '/' || fileops.Exists(dir) {
			continue
		}
		err := os.Mkdir(dir, 0o777)
		// Another host that delegates here may be making the same directory.
		if err == nil || errors.Is(err, os.ErrExist) && fileops.IsDir(dir) {
			_, err = e.adjust(ctx, dir, delta)
		}
		if _, worded := errors.AsType[*module.Failure](err); worded {
			return err
		} else if err != nil {
			return module.Failf("There was an issue creating %s as requested: %s", dir, fileops.OSError(err)).Set("path", path)
		}
	}
	return nil
}

// adjustBelow adjusts everything under dir. followed holds where links have led, so that a cycle ends.
func (e *entry) adjustBelow(ctx context.Context, dir string, followed map[string]bool) (changed bool, err error) {
	dirs, files, _ := e.o.ReadDir(dir) // as in Ansible, a directory that cannot be listed is passed over
	for _, child := range slices.Concat(dirs, files) {
		if err := ctx.Err(); err != nil {
			return changed, err
		}
		adjusted, err := e.adjustTree(ctx, pypath.Join(dir, child.Name()), child.Type(), followed)
		if changed = changed || adjusted; err != nil {
			return changed, err
		}
	}
	return changed, nil
}

func (e *entry) adjustTree(ctx context.Context, path string, kind fs.FileMode, followed map[string]bool) (bool, error) {
	changed, err := e.adjust(ctx, path, nil)
	var more bool
	switch {
	case err != nil:
	case kind.IsDir():
		more, err = e.adjustBelow(ctx, path, followed)
	case kind == fs.ModeSymlink && e.follow:
		target := fileops.Realpath(path)
		if info, missing := os.Stat(target); missing == nil && !followed[target] {
			followed[target] = true
			more, err = e.adjustTree(ctx, target, info.Mode().Type(), followed)
		}
	}
	return changed || more, err
}

// listContent lists what removing a directory takes with it.
func listContent(o *fileops.Ops, top string) value.Value {
	var content struct {
		Directories []string `key:"directories"`
		Files       []string `key:"files"`
	}
	var visit func(dir string)
	visit = func(dir string) {
		dirs, files, _ := o.ReadDir(dir) // the removal reports what cannot be read
		for _, child := range dirs {
			content.Directories = append(content.Directories, pypath.Join(dir, child.Name()))
		}
		for _, child := range files {
			content.Files = append(content.Files, pypath.Join(dir, child.Name()))
		}
		for _, child := range dirs {
			if child.IsDir() {
				visit(pypath.Join(dir, child.Name()))
			}
		}
	}
	visit(top)
	return value.From(content)
}
