package files

import (
	"context"
	"os"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/py/pypath"
)

func (e *entry) symlink(ctx context.Context) (module.Result, error) {
	state := fileops.StateOf(e.path)
	current, _ := os.Readlink(e.path) // empty unless it is a link
	if e.src == "" && e.follow && fileops.Exists(e.path) {
		e.src = current
	}
	if err := e.checkSymlink(state); err != nil {
		return module.Result{}, err
	}
	delta := e.newDelta(e.path, state, fileops.Link)
	relink := e.src != "" && e.src != current
	if relink && state == fileops.Link {
		delta.Note("src", current, e.src)
	}
	if relink && !e.o.Dry {
		if err := e.link(state, os.Symlink, e.src); err != nil {
			return module.Result{}, err
		}
	}
	result := e.linkResult(relink, delta)
	if e.o.Dry && (relink && !e.o.Check || e.o.Check && !fileops.Exists(e.path)) {
		return result, nil
	}
	target, targetState := e.target()
	if targetState == fileops.Absent {
		e.o.Warn("Cannot set fs attributes on a non-existent symlink target. follow should be set to False to avoid this.")
		return result, nil
	}
	adjusted, err := e.adjust(ctx, target, delta)
	result.Changed = relink || adjusted
	return result, err
}

func (e *entry) checkSymlink(state fileops.State) error {
	from := pypath.Dir(e.path)
	if state == fileops.Directory {
		from = e.path
	}
	target := pypath.Join(from, e.src)
	switch {
	case !e.force && e.src != "" && !fileops.Exists(target):
		option := "'force=yes'"
		if e.o.Compat.OlderWording {
			option = `"force=yes"`
		}
		return e.failf("src file does not exist, use %s if you really want to create the link: %s", option, target).Set("src", e.src)
	case !e.force && state != fileops.Link && state != fileops.Absent:
		return e.failf("refusing to convert from %s to symlink for %s", state, e.path)
	case state == fileops.Directory && !e.isEmptyDir():
		return e.failf("the directory %s is not empty, refusing to convert it", e.path)
	case state != fileops.Link && e.src == "":
		return module.Failf("src is required for creating new symlinks")
	}
	return nil
}

func (e *entry) isEmptyDir() bool {
	entries, err := e.o.List(e.path)
	return err == nil && len(entries) == 0
}

func (e *entry) hardLink(ctx context.Context) (module.Result, error) {
	state, src := fileops.StateOf(e.path), e.o.Locate(module.Path(e.src))
	relink, err := e.checkHardLink(state, src)
	if err != nil {
		return module.Result{}, err
	}
	delta := e.newDelta(e.path, state, fileops.Hard)
	if current, err := os.Readlink(e.path); err == nil && relink {
		delta.Note("src", current, e.src)
	}
	if relink && !e.o.Dry {
		if e.follow {
			src = fileops.Followed(src)
		}
		if err := e.link(state, os.Link, src); err != nil {
			return module.Result{}, err
		}
	}
	result := e.linkResult(relink, delta)
	if e.o.Dry && !fileops.Exists(e.path) {
		return result, nil
	}
	target, _ := e.target()
	adjusted, err := e.adjust(ctx, target, delta)
	result.Changed = relink || adjusted
	return result, err
}

// checkHardLink reports whether the link has yet to be made.
func (e *entry) checkHardLink(state fileops.State, src string) (bool, error) {
	if src == "" {
		if state != fileops.Hard {
			return false, module.Failf("src is required for creating new hardlinks")
		}
		return false, nil
	}
	refuse := func(msg string) (bool, error) {
		return false, module.Failf("%s", msg).With(fileResult{Dest: e.path, Src: e.src})
	}
	source, err := fileops.Stat(src)
	if err != nil {
		return refuse("src does not exist")
	}
	existing, _ := fileops.Lstat(e.path) // state says whether it is there
	current, _ := os.Readlink(e.path)
	switch {
	case state == fileops.Link:
		return current != e.src, nil
	case state == fileops.Hard && existing.SameFile(&source):
		return false, nil
	case state == fileops.Absent || e.force && state != fileops.Directory:
		return true, nil
	case state == fileops.File:
		return refuse("Cannot link, file exists at destination")
	case state == fileops.Hard:
		return refuse("Cannot link, different hard link exists at destination")
	}
	return refuse("Cannot link: different hard link exists at destination")
}

func (e *entry) linkResult(changed bool, delta *fileops.Delta) module.Result {
	data := fileResult{Dest: e.path, Src: e.src, Diff: delta}
	if e.src == "" {
		data.Src = value.None
	}
	return module.Result{Changed: changed, Data: data}
}

// link makes the link, taking the place of a file or another link in one step.
func (e *entry) link(state fileops.State, create func(src, path string) error, src string) error {
	if state == fileops.Absent {
		if err := create(src, e.path); err != nil {
			return e.failf("Error while linking: %s", fileops.OSError(err))
		}
		return nil
	}
	staged := fileops.TempName(pypath.Dir(e.path), "")
	defer os.Remove(staged)
	err := create(src, staged)
	if err == nil && state == fileops.Directory {
		err = os.Remove(e.path)
	}
	if err == nil {
		err = os.Rename(staged, e.path)
	}
	if err != nil {
		return e.failf("Error while replacing: %s", fileops.OSError(err))
	}
	return nil
}
