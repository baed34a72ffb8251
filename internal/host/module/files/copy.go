package files

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/host/module/fileuse"
	"muster/internal/py/pypath"
)

// CopyArgs are the options of copy, most of which template shares.
type CopyArgs struct {
	Src           module.Path      `arg:"src"`
	Dest          module.Path      `arg:"dest,required"`
	RemoteSrc     bool             `arg:"remote_src" default:"false"`
	Backup        bool             `arg:"backup" default:"false"`
	Force         bool             `arg:"force" default:"true"`
	Follow        bool             `arg:"follow" default:"false"`
	LocalFollow   module.Opt[bool] `arg:"local_follow"`
	Validate      string           `arg:"validate"`
	Checksum      string           `arg:"checksum"`
	DirectoryMode value.Value      `arg:"directory_mode"`
	fileops.Attrs

	// The action consumes these two.
	Content string `arg:"content,no_log"`
	Decrypt bool   `arg:"decrypt" default:"true"`
	// Ansible's action plugins pass this one.
	Basename string `arg:"_original_basename"`
}

type copyResult struct {
	Dest     string `key:"dest,omitempty"`
	Src      string `key:"src,omitempty"`
	Path     string `key:"path,omitempty"`
	MD5      any    `key:"md5sum,omitempty"`
	Checksum any    `key:"checksum,omitempty"`
	Backup   string `key:"backup_file,omitempty"`
	Diff     any    `key:"diff,omitempty"`
}

// Files says what copy reads and writes.
func (a CopyArgs) Files() fileuse.Use { return a.Written().From(string(a.Src), "files", a.RemoteSrc) }

// Written is Files without the source.
func (a CopyArgs) Written() fileuse.Use {
	// These run a program, leave another file, or must keep the one that is there.
	if a.Validate != "" || a.Backup || !a.Force {
		return fileuse.Use{Outputs: fileuse.Paths(a.Dest)}
	}
	return fileuse.Use{Kind: fileuse.Write, Dest: string(a.Dest)}
}

// Copy is ansible.builtin.copy. Its source is on the controller when the call has a manifest, and else on the host.
func Copy() *module.Module {
	return fileops.Define("ansible.builtin.copy", planCopy).LooksAhead().OnlyWritesFiles("validate")
}

func planCopy(ctx context.Context, o *fileops.Ops, a CopyArgs) (module.Plan, error) {
	c := &copier{o: o, CopyArgs: a, dest: o.Locate(a.Dest)}
	if !o.HasInput(CopyManifest) {
		return c.planLocal(ctx)
	}
	data, err := o.ReadInput(ctx, CopyManifest)
	if err != nil {
		return module.Plan{}, err
	}
	var manifest Manifest
	if err := json.Unmarshal(data, &manifest); err != nil {
		return module.Plan{}, fmt.Errorf("reading the list of files to copy: %w", err)
	}
	if manifest.Tree {
		return c.planTree(ctx, &manifest)
	}
	return c.planSent(ctx, &manifest)
}

type copier struct {
	CopyArgs
	o    *fileops.Ops
	dest string
}

// placement is one source file and where it belongs.
type placement struct {
	item  *Item
	path  string
	attrs fileops.Attrs
	// kept means that a file is there and `force` is off; stale, that the content has to be written.
	kept, stale bool
}

// place finds where an item goes, and compares it with what is there.
func (c *copier) place(ctx context.Context, item *Item, dest string, follow bool) (placement, error) {
	p := placement{item: item, path: dest, attrs: c.attrsFor(item.Mode)}
	if strings.HasSuffix(dest, "/") {
		p.path = pypath.Join(dest, string(item.Path))
	}
	if err := c.reach(p.path); err != nil {
		return p, err
	}
	info, err := fileops.Lstat(p.path)
	if err == nil && (info.IsDir() || info.IsLink() && fileops.IsDir(p.path)) {
		p.path = pypath.Join(p.path, string(item.Path))
		info, err = fileops.Lstat(p.path)
	}
	if err == nil && follow && info.IsLink() && fileops.Exists(p.path) {
		p.path = fileops.Realpath(p.path)
		info, err = fileops.Lstat(p.path)
	}
	switch {
	case errors.Is(err, os.ErrNotExist):
		p.stale = true
	case err != nil:
		return p, fmt.Errorf("Failed to get information on remote file (%s): %s", p.path, fileops.Strerror(err))
	case !c.Force:
		p.kept = true
	case !info.IsRegular() || info.Size != item.Size:
		p.stale = true
	default:
		sum, err := c.o.Digest(ctx, p.path, "sha1")
		p.stale = err != nil || sum != item.SHA1
	}
	return p, nil
}

// reach is for a path below the destination, which may lead elsewhere than that.
func (c *copier) reach(path string) error {
	if path == c.dest {
		return nil
	}
	return cmp.Or(c.o.Examine(1), c.o.Reach(path))
}

func (c *copier) preservesMode() bool {
	mode, _ := value.AsString(c.Mode)
	return mode == "preserve"
}

func (c *copier) attrsFor(sourceMode uint32) fileops.Attrs {
	if c.preservesMode() {
		return c.WithMode(value.Int(sourceMode))
	}
	return c.Attrs
}

func (c *copier) directory(path string) *entry {
	return &entry{o: c.o, path: path, attrs: c.WithMode(c.DirectoryMode), follow: true}
}

func (c *copier) checkChecksum(actual string) error {
	if c.Checksum != "" && c.Checksum != actual {
		return module.Failf("%w", errTransfer).Set("checksum", actual).Set("expected_checksum", c.Checksum)
	}
	return nil
}

// checkDirectory reports why no file can be put at path.
func (c *copier) checkDirectory(path string) error {
	dir := pypath.Dir(path)
	if dir == "" {
		dir = "."
	}
	if fileops.Writable(dir) {
		return nil
	}
	switch _, err := fileops.Stat(dir); {
	case errors.Is(err, os.ErrPermission):
		return fmt.Errorf("Destination directory %s is not accessible", dir)
	case err != nil:
		return fmt.Errorf("Destination directory %s does not exist", dir)
	case !c.o.UnsafeWrites(c.Attrs):
		return fmt.Errorf("Destination %s not writable", dir)
	}
	return nil
}

// write puts a stale file in place, and returns the name of its backup. Only a dest
// that ends in a slash has its directories made.
func (c *copier) write(ctx context.Context, p placement, content io.Reader, like string) (string, error) {
	if dir := pypath.Dir(p.path); strings.HasSuffix(c.dest, "/") && !fileops.Exists(dir) {
		if err := c.directory(dir).makeDirs(ctx, dir, nil); err != nil {
			return "", err
		}
	}
	if err := c.checkDirectory(p.path); err != nil {
		return "", err
	}
	written, err := c.o.Replace(ctx, fileops.Write{
		Path: p.path, Content: content, Attrs: p.attrs, Backup: c.Backup, Like: like, Unlink: true,
		Check: c.o.Validator(c.Validate, func(out module.Outcome) error {
			return module.Failf("failed to validate").Set("exit_status", out.RC).Set("stdout", out.Stdout).Set("stderr", out.Stderr)
		}),
	})
	return written.Backup, err
}

// planSent copies one file from the controller.
func (c *copier) planSent(ctx context.Context, manifest *Manifest) (module.Plan, error) {
	item := &manifest.Items[0]
	if manifest.Literal && fileops.IsDir(c.dest) {
		return module.Plan{}, errors.New("can not use content with a dir as dest")
	}
	p, err := c.place(ctx, item, c.dest, c.Follow)
	switch {
	case err != nil:
		return module.Plan{}, err
	case p.kept:
		return module.Report(c.summary()), nil
	case !p.stale:
		return fileops.Rehearse(ctx, func(ctx context.Context) (module.Result, error) { return c.adjust(ctx, p) })
	}
	diff := value.NewList()
	if c.o.Diff {
		diff.Append(c.before(p.path, manifest.DiffLimit))
	}
	apply := func(ctx context.Context, result *module.Result) error {
		source := feed{o: c.o}
		defer source.close()
		data, err := c.receive(ctx, p, &source)
		data.Diff = diff
		result.Data = data
		return err
	}
	return module.Plan{Result: module.Result{Changed: true, Data: copyResult{Diff: diff}}, Apply: apply}, nil
}

// adjust sets the attributes of a file that has the right content.
func (c *copier) adjust(ctx context.Context, p placement) (module.Result, error) {
	result, err := (&entry{o: c.o, path: p.path, attrs: p.attrs}).file(ctx)
	data := copyResult{Path: p.path, Dest: p.path, Checksum: p.item.SHA1, Diff: value.NewList()}
	if adjusted, ok := result.Data.(fileResult); ok && adjusted.Diff != nil {
		data.Diff = adjusted.Diff
	}
	result.Data = data
	return result, err
}

func (c *copier) receive(ctx context.Context, p placement, source *feed) (copyResult, error) {
	data := copyResult{Dest: p.path, Src: string(c.Src), Checksum: p.item.SHA1}
	if err := c.checkChecksum(p.item.SHA1); err != nil {
		return data, err
	}
	content, err := source.next(ctx, p.item)
	if err == nil {
		data.Backup, err = c.write(ctx, p, content, "")
	}
	return data, err
}

// before returns the host's half of a file's diff. The action adds the other.
func (c *copier) before(path string, limit int64) *value.Dict {
	diff := value.NewDict()
	info, err := fileops.Stat(path)
	switch {
	case err != nil || !info.IsRegular():
		return diff.Set("before", value.String(""))
	case appearsBinary(c.o, path):
		return diff.Set("dst_binary", value.Int(1))
	case limit > 0 && info.Size > limit:
		return diff.Set("dst_larger", value.Int(limit))
	}
	if content, err := c.o.ReadFile(path); err == nil {
		diff.Set("before_header", value.String(path)).Set("before", value.From(content))
	}
	return diff
}

// summary is the result that is about no single file.
func (c *copier) summary() fileops.Undescribed {
	return fileops.Undescribed{Data: copyResult{Dest: c.dest, Src: string(c.Src)}}
}
