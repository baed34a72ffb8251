package fileops

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"muster/internal/base/nss"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/py/pypath"
)

// Ops works on files for one call. It belongs to one goroutine.
type Ops struct {
	*module.Host
	// Dry makes SetAttrs say what it would do, and do nothing.
	Dry bool

	accounts map[string]*nss.Database
}

// New returns an Ops that makes changes.
func New(h *module.Host) *Ops {
	return &Ops{Host: h, accounts: map[string]*nss.Database{}}
}

// Define is module.Define for a module about files. Its Ops is Dry while it plans, and an answer
// that names a `path` or `dest` gains that file's owner, mode, state and size.
func Define[A any](name string, plan func(context.Context, *Ops, A) (module.Plan, error)) *module.Module {
	return module.Define(name, func(ctx context.Context, h *module.Host, args A) (module.Plan, error) {
		o := New(h)
		o.Dry = true
		planned, err := plan(ctx, o, args)
		apply := planned.Apply
		if err != nil || apply == nil || h.Check {
			err = o.describe(ctx, &planned.Result, err)
			return planned, err
		}
		planned.Apply = func(ctx context.Context, result *module.Result) error {
			o.Dry = false
			return o.describe(ctx, result, apply(ctx, result))
		}
		return planned, nil
	})
}

// Rehearse plans by running converge while the Ops is Dry. If that finds work, applying runs it again in earnest.
// It suits changes whose later steps depend on the earlier ones.
func Rehearse(ctx context.Context, converge func(context.Context) (module.Result, error)) (module.Plan, error) {
	predicted, err := converge(ctx)
	plan := module.Plan{Result: predicted}
	if predicted.Changed {
		plan.Apply = func(ctx context.Context, result *module.Result) (err error) {
			*result, err = converge(ctx)
			return err
		}
	}
	return plan, err
}

// Locate returns a path that this process can open. A relative one is relative to the call's folder.
func (o *Ops) Locate(path module.Path) string {
	if path == "" || filepath.IsAbs(string(path)) {
		return string(path)
	}
	dir := o.Abs(".")
	if own, err := os.Getwd(); err == nil && own == dir {
		return string(path)
	}
	return pypath.Join(dir, string(path))
}

// TempDir returns the folder for temporary files that the call's environment asks for.
func (o *Ops) TempDir() string {
	for _, name := range []string{"TMPDIR", "TEMP", "TMP"} {
		if dir := o.Getenv(name); dir != "" && IsDir(dir) && Writable(dir) {
			return dir
		}
	}
	return "/tmp"
}

// ScratchDir returns a folder for large temporary files. /tmp is often in memory, so /var/tmp comes first.
func (o *Ops) ScratchDir() string {
	for _, dir := range []string{o.Getenv("TMPDIR"), "/var/tmp", "/tmp", o.ExpandUser("~")} {
		if dir != "" && Writable(dir) {
			return dir
		}
	}
	return o.TempDir()
}

// ListSorted is os.ReadDir for a directory that the task names.
func (o *Ops) ListSorted(path string) ([]fs.DirEntry, error) {
	entries, err := o.List(path)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// ReadInput returns all of some content from the controller.
func (o *Ops) ReadInput(ctx context.Context, name string) ([]byte, error) {
	input, err := o.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	return io.ReadAll(input)
}

// Undescribed wraps the Data of a result that is not to gain the details of the file it names.
type Undescribed struct{ Data any }

// describe completes a module's result, or its error, and returns the error.
func (o *Ops) describe(ctx context.Context, result *module.Result, err error) error {
	if failure, ok := errors.AsType[*module.Failure](err); ok {
		_ = failure.With(o.pathInfo(ctx, module.FailedResult(err)))
	} else if failed, ok := errors.AsType[*fs.PathError](err); ok && err.Error() == failed.Error() {
		return errors.New(OSError(err))
	} else if plain, ok := result.Data.(Undescribed); ok {
		result.Data = plain.Data
	} else if data, ok := value.From(result.Data).(*value.Dict); ok && err == nil {
		result.Data = data.Update(o.pathInfo(ctx, data))
	}
	return err
}

type pathInfo struct {
	UID       uint32 `key:"uid"`
	GID       uint32 `key:"gid"`
	Owner     string `key:"owner"`
	Group     string `key:"group"`
	Mode      string `key:"mode"`
	State     State  `key:"state"`
	SEContext string `key:"secontext,omitempty"`
	Size      int64  `key:"size"`
}

// pathInfo returns the keys that describe the file a result names, or nil.
func (o *Ops) pathInfo(ctx context.Context, result *value.Dict) *value.Dict {
	key := "path"
	if !result.Has(key) {
		key = "dest"
	}
	path := o.Locate(module.Path(result.Text(key)))
	info, err := Lstat(path)
	if err != nil || info.IsLink() && !Exists(path) {
		return nil
	}
	described := pathInfo{
		UID: info.Uid, GID: info.Gid, Mode: FormatMode(info.Perm()), State: info.State(), Size: info.Size,
		Owner: strconv.FormatUint(uint64(info.Uid), 10), Group: strconv.FormatUint(uint64(info.Gid), 10),
		SEContext: strings.Join(Label(path), ":"),
	}
	if user, ok := o.UserByID(ctx, info.Uid); ok {
		described.Owner = user.Name
	}
	if group, ok := o.GroupByID(ctx, info.Gid); ok {
		described.Group = group.Name
	}
	return value.From(described).(*value.Dict)
}
