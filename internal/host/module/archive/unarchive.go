// Package archive has the unarchive module.
package archive

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/download"
	"muster/internal/host/module/fileops"
	"muster/internal/host/module/fileuse"
)

// Content names the input that holds an archive from the controller. FromAction names an empty input, which
// tells the module that no Python action has run before it, so that it has to look at `creates` and `dest` itself.
const (
	Content    = "archive"
	FromAction = "action"
)

type unarchiveArgs struct {
	Src           module.Path `arg:"src,required" fetch:"names"`
	Dest          module.Path `arg:"dest,required"`
	RemoteSrc     bool        `arg:"remote_src" default:"false" fetch:"decides"`
	Creates       module.Path `arg:"creates" fetch:"decides"`
	ListFiles     bool        `arg:"list_files" default:"false"`
	KeepNewer     bool        `arg:"keep_newer" default:"false"`
	Exclude       []string    `arg:"exclude" default:""`
	Include       []string    `arg:"include" default:""`
	ExtraOpts     []string    `arg:"extra_opts" default:""`
	ValidateCerts bool        `arg:"validate_certs" default:"true"`
	fileops.Attrs

	// The action consumes these two.
	Copy    bool `arg:"copy" default:"true" fetch:"decides"`
	Decrypt bool `arg:"decrypt" default:"true"`
	// BufferSize tunes only how Python computes a checksum, and cannot change a result.
	BufferSize int `arg:"io_buffer_size" default:"65536"`
}

func (unarchiveArgs) Rules() module.Rules {
	return module.Rules{Exclusive: [][]string{{"include", "exclude"}}}
}

type unarchiveResult struct {
	Handler   string       `key:"handler"`
	Dest      string       `key:"dest"`
	Src       string       `key:"src"`
	Extracted *extraction  `key:"extract_results,omitempty"`
	Diff      *module.Diff `key:"diff,omitempty"`
	Files     []string     `key:"files,omitempty"`
}

// extraction has the keys by which Ansible reports on tar or unzip. No command runs here.
type extraction struct {
	Cmd []string `key:"cmd"`
	RC  int      `key:"rc"`
	Out string   `key:"out"`
	Err string   `key:"err"`
}

// isRemote also knows the older spelling, copy=no.
func (a unarchiveArgs) isRemote() bool { return a.RemoteSrc || !a.Copy }

func (a unarchiveArgs) Artifacts() []module.Artifact {
	switch src := string(a.Src); {
	case !a.isRemote() || strings.HasPrefix(src, "file:"):
	case strings.Contains(src, "://"):
		return []module.Artifact{download.File{Request: download.Get(src, a.ValidateCerts), Unless: module.Unless{Exists: a.Creates}}}
	case strings.HasPrefix(src, module.Hole):
		return []module.Artifact{download.MaybeFile{Option: "src", Text: src}}
	}
	return nil
}

func (a unarchiveArgs) Files() fileuse.Use {
	return fileuse.Use{Kind: fileuse.Unpack, Dest: string(a.Dest)}.From(string(a.Src), "files", a.isRemote())
}

// Unarchive is ansible.builtin.unarchive.
func Unarchive() *module.Module {
	return fileops.Define("ansible.builtin.unarchive", planUnarchive).LooksAheadIf(hasCreates).OnlyWritesFiles("extra_opts").Delivered(module.ByEither).Downloads()
}

func hasCreates(args *value.Dict) bool { return args.Text("creates") != "" }

// unpacker is an archive and its destination.
type unpacker struct {
	unarchiveArgs
	*selection
	format
	o    *fileops.Ops
	file *os.File
	root *root
	// names are the selected members, as they are called under dest.
	names []string
	// differences has a line for each member found to differ. A tar file is compared only up to the first.
	differences []string
}

func planUnarchive(ctx context.Context, o *fileops.Ops, a unarchiveArgs) (plan module.Plan, err error) {
	dest := o.Abs(string(a.Dest))
	switch {
	case o.HasInput(FromAction) && a.Creates != "" && fileops.Exists(o.Locate(a.Creates)):
		return module.Plan{Result: module.Result{Skipped: true, Msg: "skipped, since " + string(a.Creates) + " exists"}}, nil
	case o.HasInput(FromAction) && !fileops.IsDir(dest):
		return plan, fmt.Errorf("dest '%s' must be an existing dir", a.Dest)
	case !fileops.IsDir(dest):
		return plan, fmt.Errorf("Destination '%s' is not a directory", a.Dest)
	case !filepath.IsAbs(string(a.Dest)):
		o.Warn("Relative destination path '%s' was resolved to absolute path '%s'.", a.Dest, dest)
	}
	if o.Ahead() {
		return plan, o.Act("unpacks an archive")
	}
	u := &unpacker{unarchiveArgs: a, o: o, root: newRoot(dest)}
	if u.selection, err = newSelection(a); err != nil {
		return plan, err
	}
	if u.file, err = u.open(ctx); err != nil {
		return plan, err
	}
	if plan, err = u.plan(ctx); err != nil || plan.Apply == nil || o.Check {
		u.file.Close()
	}
	return plan, err
}

// open returns the archive as a file. One that had to be received has no name, so nothing can leave it behind.
func (u *unpacker) open(ctx context.Context) (*os.File, error) {
	path := u.o.Locate(u.Src)
	var err error
	switch {
	case u.o.HasInput(Content):
		if err := u.o.Act("receives an archive"); err != nil {
			return nil, err
		}
		path, err = u.o.StageInput(ctx, Content)
		defer os.Remove(path)
	case u.RemoteSrc && strings.Contains(string(u.Src), "://"):
		path, err = u.download(ctx)
		defer os.Remove(path)
	case fileops.Exists(path):
	case u.RemoteSrc:
		err = fmt.Errorf("Source '%s' does not exist", u.Src)
	default:
		err = fmt.Errorf("Source '%s' failed to transfer", u.Src)
	}
	if err != nil {
		return nil, err
	}
	if info, err := fileops.Stat(path); err == nil && info.Size == 0 {
		return nil, fmt.Errorf("Invalid archive '%s', the file is 0 bytes", u.Src)
	}
	file, err := u.o.OpenFile(path)
	if err != nil {
		return nil, fmt.Errorf("Source '%s' not readable", u.Src)
	}
	return file, nil
}

func (u *unpacker) download(ctx context.Context) (path string, err error) {
	request := download.Get(string(u.Src), u.ValidateCerts)
	if err := request.Supported(); err != nil {
		return "", err
	}
	reply, err := request.Do(ctx, u.o.Host)
	if err == nil {
		defer reply.Close()
		if err = errors.New(reply.Msg()); reply.OK() {
			path, err = u.o.Stage(ctx, u.o.ScratchDir(), "", reply)
		}
	}
	if err != nil {
		return "", fmt.Errorf("Failure downloading %s, %s", u.Src, download.Cause(err))
	}
	return path, nil
}

func (u *unpacker) plan(ctx context.Context) (plan module.Plan, err error) {
	u.format, err = detect(u.file)
	switch {
	case err != nil:
	case u.isZip() && len(u.ExtraOpts) > 0:
		err = module.UsePython("extra options for unzip")
	case !u.isZip() && u.o.Check:
		const msg = "remote module (ansible.legacy.unarchive) does not support check mode when using gtar"
		return module.Plan{Result: module.Result{Skipped: true, Msg: msg}}, nil
	default:
		err = u.surveyAnyhow(ctx)
	}
	if err != nil {
		return plan, u.unusable(err)
	}
	data := unarchiveResult{Handler: u.handler, Dest: string(u.Dest), Src: string(u.Src)}
	if u.ListFiles {
		data.Files = u.names
	}
	if u.isZip() && u.differences != nil {
		data.Diff = &module.Diff{Prepared: strings.Join(u.differences, "")}
	}
	return fileops.Rehearse(ctx, func(ctx context.Context) (module.Result, error) { return u.converge(ctx, data) })
}

func (u *unpacker) unusable(err error) error {
	if errors.Is(err, module.ErrUsePython) {
		return err
	}
	if _, unsafe := errors.AsType[escapeError](err); unsafe {
		return fmt.Errorf("failed to unpack %s to %s: %w", u.Src, u.Dest, err)
	}
	if missing, ok := errors.AsType[missingProgram](err); ok {
		return fmt.Errorf(`Failed to find handler for "%s". %w`, u.Src, missing)
	}
	return fmt.Errorf(`Failed to find handler for "%s". It is not a whole zip or tar archive with the files asked for: %w`, u.Src, err)
}

func (u *unpacker) converge(ctx context.Context, data unarchiveResult) (module.Result, error) {
	stale := u.differences != nil
	if stale && u.o.Dry {
		return module.Result{Changed: true, Data: data}, nil
	}
	if !u.o.Dry {
		defer u.file.Close()
	}
	if stale {
		data.Extracted = new(extraction)
		if err := u.extract(ctx); err != nil {
			*data.Extracted = extraction{RC: 2, Err: fileops.OSError(err)}
			return module.Result{}, module.Failf("failed to unpack %s to %s: %s", u.Src, u.Dest, data.Extracted.Err).With(data)
		}
	}
	adjusted, err := u.setAttrs(ctx)
	return module.Result{Changed: stale || adjusted, Data: data}, err
}

// setAttrs applies the task's attributes to the members, and to the directories at the top, listed or not.
func (u *unpacker) setAttrs(ctx context.Context) (changed bool, err error) {
	names, listed := slices.Clone(u.names), map[string]bool{}
	for _, name := range u.names {
		if top, _, nested := strings.Cut(name, "/"); nested && !listed[top] {
			names, listed[top] = append(names, top), true
		}
	}
	for _, name := range names {
		path, err := u.root.locate(name)
		if err != nil {
			return changed, err
		}
		adjusted, err := u.o.SetAttrs(ctx, path, u.Attrs, nil)
		if changed = changed || adjusted; err != nil {
			return changed, err
		}
	}
	return changed, nil
}
