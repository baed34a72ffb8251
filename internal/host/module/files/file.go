// Package files has the modules that make, copy, find and describe files.
package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/host/module/fileuse"
	"muster/internal/py/pypath"
)

type fileArgs struct {
	Path        module.Path        `arg:"path,required" alias:"dest,name"`
	State       fileops.State      `arg:"state" oneof:"absent,directory,file,hard,link,touch"`
	Src         module.Path        `arg:"src"`
	Recurse     bool               `arg:"recurse" default:"false"`
	Force       bool               `arg:"force" default:"false"`
	Follow      bool               `arg:"follow" default:"true"`
	MTime       module.Opt[string] `arg:"modification_time"`
	MTimeFormat string             `arg:"modification_time_format" default:"%Y%m%d%H%M.%S"`
	ATime       module.Opt[string] `arg:"access_time"`
	ATimeFormat string             `arg:"access_time_format" default:"%Y%m%d%H%M.%S"`
	fileops.Attrs

	// Ansible's action plugins pass these two.
	Basename string           `arg:"_original_basename"`
	Peek     module.Opt[bool] `arg:"_diff_peek"`
}

const touch fileops.State = "touch"

type fileResult struct {
	Path   string         `key:"path,omitempty"`
	Dest   string         `key:"dest,omitempty"`
	Src    any            `key:"src,omitempty"`
	State  fileops.State  `key:"state,omitempty"`
	Binary *bool          `key:"appears_binary,omitempty"`
	Diff   *fileops.Delta `key:"diff,omitempty"`
}

func (a fileArgs) Files() fileuse.Use {
	switch path := string(a.Path); a.State {
	case "", "file", "directory":
		return fileuse.Use{Kind: fileuse.Folder, Dest: path}
	case "absent":
		return fileuse.Use{Kind: fileuse.Remove, Dest: path}
	default:
		return fileuse.Use{Reads: fileuse.Paths(a.Src), Outputs: []string{path}}
	}
}

func (a fileArgs) Makes() []module.Thing {
	switch a.State {
	case fileops.Directory:
		return module.Things(module.Folder, a.Path)
	case fileops.Absent:
		return module.Things(module.Gap, a.Path)
	case fileops.Link: // it may lead to a folder
		return module.Things(module.Tree, a.Path)
	case "hard", touch:
		return module.Things(module.File, a.Path)
	}
	return nil
}

// File is ansible.builtin.file.
func File() *module.Module {
	return fileops.Define("ansible.builtin.file", planFile).LooksAheadIf(mayLeaveAlone).OnlyWritesFiles()
}

// mayLeaveAlone is false for a touch that sets a time, which always changes the file.
func mayLeaveAlone(args *value.Dict) bool {
	return args.Text("state") != string(touch) || args.Text("modification_time") != "" && args.Text("access_time") != ""
}

func planFile(ctx context.Context, o *fileops.Ops, a fileArgs) (module.Plan, error) {
	e := &entry{o: o, path: o.Locate(a.Path), src: string(a.Src), attrs: a.Attrs, follow: a.Follow, force: a.Force}
	name := cmp.Or(a.Basename, pypath.Base(e.src))
	if name != "" && a.State != fileops.Link && a.State != fileops.Absent && fileops.IsDir(e.path) {
		e.path = pypath.Join(e.path, name)
	}
	state := wantedState(a, e.path)
	if a.Recurse && state != fileops.Directory {
		return module.Plan{}, e.failf("recurse option requires state to be 'directory'")
	}
	if a.Src != "" && state != fileops.Link && state != fileops.Hard {
		return module.Plan{}, e.failf("src option requires state to be 'link' or 'hard'")
	}
	if a.Peek.Set {
		return module.Report(fileResult{Path: e.path, Binary: new(appearsBinary(o, e.path))}), nil
	}
	if state == fileops.Absent {
		return fileops.Rehearse(ctx, e.absent)
	}
	if o.Check {
		warnOfMissingAccounts(ctx, o, a.Attrs)
	}
	var err error
	if e.times, err = parseTimes(o.Host, a, state); err != nil {
		return module.Plan{}, err
	}
	// Any read of the file moves its access time.
	if e.times.access != (stamp{}) || e.times.modification.now {
		if err := o.NotAhead("depends on the time"); err != nil {
			return module.Plan{}, err
		}
	}
	e.recurse = a.Recurse
	return fileops.Rehearse(ctx, e.converger(state))
}

func wantedState(a fileArgs, path string) fileops.State {
	if a.State != "" {
		return a.State
	}
	if current := fileops.StateOf(path); current != fileops.Absent {
		return current
	}
	if a.Recurse {
		return fileops.Directory
	}
	return fileops.File
}

func appearsBinary(o *fileops.Ops, path string) bool {
	file, err := o.OpenFile(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 8192)) // what cannot be read does not look binary
	return bytes.IndexByte(head, 0) >= 0
}

// warnOfMissingAccounts is for check mode, where an earlier task has only pretended to add them.
func warnOfMissingAccounts(ctx context.Context, o *fileops.Ops, a fileops.Attrs) {
	warn := func(kind, idKind, name string, byName func(context.Context, string) (fileops.Account, bool),
		byID func(context.Context, uint32) (fileops.Account, bool)) {
		found := name == ""
		if id, err := strconv.ParseUint(name, 10, 32); err == nil {
			_, found = byID(ctx, uint32(id))
			name = "with " + idKind + " " + name
		} else if !found {
			_, found = byName(ctx, name)
		}
		if !found {
			o.Warn("failed to look up %s %s. Create %[1]s up to this point in real play", kind, name)
		}
	}
	warn("user", "uid", a.Owner.Value, o.User, o.UserByID)
	warn("group", "gid", a.Group.Value, o.Group, o.GroupByID)
}

// entry is one path and what is wanted of it. Each state has a method that brings it about.
type entry struct {
	o                      *fileops.Ops
	path, src              string
	attrs                  fileops.Attrs
	times                  times
	follow, force, recurse bool
}

func (e *entry) converger(state fileops.State) func(context.Context) (module.Result, error) {
	switch state {
	case fileops.Directory:
		return e.directory
	case fileops.Link:
		return e.symlink
	case fileops.Hard:
		return e.hardLink
	case touch:
		return e.touch
	}
	return e.file
}

func (e *entry) failf(format string, args ...any) *module.Failure {
	return module.Failf(format, args...).Set("path", e.path)
}

// target returns the file that attributes are meant for, and what it is.
func (e *entry) target() (string, fileops.State) {
	state := fileops.StateOf(e.path)
	if e.follow && state == fileops.Link {
		target := fileops.Realpath(e.path)
		return target, fileops.StateOf(target)
	}
	return e.path, state
}

// newDelta starts the diff of a file, or returns nil when nobody asked for one.
func (e *entry) newDelta(path string, from, to fileops.State) *fileops.Delta {
	if !e.o.Diff && !e.o.Compat.FileAlwaysDiffs {
		return nil
	}
	delta := new(fileops.Delta)
	if delta.Note("path", path, path); from != to {
		delta.Note("state", from, to)
	}
	return delta
}

// adjust sets the attributes and times of one file.
func (e *entry) adjust(ctx context.Context, path string, delta *fileops.Delta) (bool, error) {
	changed, err := e.o.SetAttrs(ctx, path, e.attrs, delta)
	if err != nil {
		return changed, err
	}
	stamped, err := e.times.set(path, e.o.Dry, delta)
	return changed || stamped, err
}

func (e *entry) file(ctx context.Context) (module.Result, error) {
	path, state := e.target()
	if state != fileops.File && state != fileops.Hard {
		return module.Result{}, module.Failf("file (%s) is %s, cannot continue", path, state).
			With(fileResult{Path: path, State: state})
	}
	delta := e.newDelta(path, state, fileops.File)
	changed, err := e.adjust(ctx, path, delta)
	return module.Result{Changed: changed, Data: fileResult{Path: path, Diff: delta}}, err
}

func (e *entry) touch(ctx context.Context) (module.Result, error) {
	state := fileops.StateOf(e.path)
	created := state == fileops.Absent
	if created && e.o.Dry {
		return module.Result{Changed: true, Data: fileResult{Dest: e.path}}, nil
	}
	if created {
		file, err := os.OpenFile(e.path, os.O_WRONLY|os.O_CREATE, 0o666)
		if err != nil {
			return module.Result{}, e.failf("Error, could not touch target: %s", fileops.OSError(err))
		}
		file.Close()
	}
	delta := e.newDelta(e.path, state, touch)
	target, _ := e.target()
	changed, err := e.adjust(ctx, target, delta)
	if err != nil && created {
		os.Remove(e.path)
	}
	return module.Result{Changed: created || changed, Data: fileResult{Dest: e.path, Diff: delta}}, err
}

func (e *entry) absent(context.Context) (module.Result, error) {
	state := fileops.StateOf(e.path)
	data := fileResult{Path: e.path, State: fileops.Absent}
	if state == fileops.Absent {
		return module.Result{Data: data}, nil
	}
	if data.Diff = e.newDelta(e.path, state, fileops.Absent); data.Diff != nil && state == fileops.Directory {
		data.Diff.Before.Set("path_content", listContent(e.o, e.path))
	}
	switch {
	case e.o.Dry:
	case state == fileops.Directory:
		if err := removeTree(e.path); err != nil {
			return module.Result{}, module.Failf("rmtree failed: %s", fileops.OSError(err))
		}
	default:
		if err := os.Remove(e.path); err != nil && !errors.Is(err, os.ErrNotExist) {
			return module.Result{}, e.failf("Unlinking failed: %s", fileops.OSError(err))
		}
	}
	return module.Result{Changed: true, Data: data}, nil
}

// removeTree refuses a link with a slash after it, which names someone else's directory.
func removeTree(path string) error {
	if fileops.StateOf(strings.TrimRight(path, "/")) == fileops.Link {
		return errors.New("Cannot call rmtree on a symbolic link")
	}
	return os.RemoveAll(path)
}
