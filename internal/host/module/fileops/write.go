package fileops

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"muster/internal/base/value"
	"muster/internal/py/pypath"
)

// Write describes the replacement of one file.
type Write struct {
	// Path is replaced even if it is a link; see Followed.
	Path    string
	Content io.Reader
	Attrs   Attrs
	// Delta hears how Attrs differ from what the file would have had without them.
	Delta  *Delta
	Backup bool
	// Like names a file whose times, extended attributes and mode are kept, in the place of what the old file had.
	Like string
	Way  Way
	// Unlink takes a link for no file. Otherwise the new file inherits from what the link leads to.
	Unlink bool
	// Check may refuse the new file, which by then has its content and attributes.
	Check func(ctx context.Context, staged string) error
}

// Written is what Replace did.
type Written struct {
	// Backup is the copy's path, if one was made.
	Backup       string
	AttrsChanged bool
}

// Replace writes a file in one step: a reader sees the old file or the whole new one, already with its
// attributes. Those that w does not set stay as they were. On any failure the old file is untouched.
func (o *Ops) Replace(ctx context.Context, w Write) (Written, error) {
	staged, err := o.Stage(ctx, pypath.Dir(w.Path), w.Path, w.Content)
	if refused := errors.Is(err, os.ErrPermission) || errors.Is(err, unix.EROFS); refused && o.UnsafeWrites(w.Attrs) {
		staged, err = o.Stage(ctx, o.TempDir(), w.Path, w.Content)
	} else if refused {
		err = fmt.Errorf("The destination directory %s is not writable by the current user: %s",
			value.Repr(value.String(pypath.Dir(w.Path))), Strerror(err))
	}
	if err != nil {
		return Written{}, err
	}
	written, err := o.Install(ctx, staged, w)
	if err != nil {
		os.Remove(staged)
	}
	return written, err
}

// WriteFile replaces the file that path leads to with text, for a module whose original opens it and writes.
func (o *Ops) WriteFile(ctx context.Context, path, text string, a Attrs) error {
	return o.WriteAs(ctx, Opened, Followed(path), text, a)
}

// WriteAs replaces a file, or a link, with text.
func (o *Ops) WriteAs(ctx context.Context, way Way, path, text string, a Attrs) error {
	_, err := o.Replace(ctx, Write{Path: path, Content: strings.NewReader(text), Attrs: a, Way: way})
	return err
}

// TempName returns an unused hidden name in dir. It has the extension of name, which some validators go by.
func TempName(dir, name string) string {
	extension := filepath.Ext(name)
	if len(extension) > 32 {
		extension = ""
	}
	return pypath.Join(dir, ".muster-"+strconv.FormatUint(rand.Uint64(), 36)+extension)
}

// Stage writes the future content of the file name to a private file in dir, which the caller installs or removes.
func (o *Ops) Stage(ctx context.Context, dir, name string, content io.Reader) (string, error) {
	staged := TempName(dir, name)
	// A file with no name leaves nothing behind when the agent is killed or the host goes down.
	if unnamed := openUnnamed(dir, name); unnamed != nil {
		defer unnamed.Close()
		if _, err := Copy(ctx, unnamed, content); err != nil {
			return "", err
		}
		if giveName(unnamed, staged) == nil {
			return staged, nil
		}
		// Naming it takes /proc, which a chroot may lack.
		content = io.NewSectionReader(unnamed, 0, math.MaxInt64)
	}
	// os.OpenFile would spend four more system calls on finding that a file cannot be polled.
	fd, err := unix.Open(staged, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return "", pathError("create", name, err)
	}
	if err := fill(ctx, os.NewFile(uintptr(fd), name), content); err != nil {
		os.Remove(staged)
		return "", err
	}
	return staged, nil
}

// StageInput saves content from the controller in a private temporary file, which the caller removes.
func (o *Ops) StageInput(ctx context.Context, name string) (string, error) {
	input, err := o.Open(ctx, name)
	if err != nil {
		return "", err
	}
	defer input.Close()
	return o.Stage(ctx, o.ScratchDir(), "", input)
}

func fill(ctx context.Context, file *os.File, content io.Reader) error {
	_, err := Copy(ctx, file, content)
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	return err
}

// Install is Replace for content that Stage has written. After a failure the staged file is still the caller's.
func (o *Ops) Install(ctx context.Context, staged string, w Write) (written Written, err error) {
	existed, err := o.inherit(ctx, staged, w)
	if err != nil {
		return written, err
	}
	if written.AttrsChanged, err = o.setInode(ctx, inode{path: staged, name: w.Path, delta: w.Delta}, w.Attrs); err != nil {
		return written, err
	}
	if w.Backup && existed {
		if written.Backup, err = o.Backup(ctx, w.Path); err != nil {
			return written, err
		}
	}
	if w.Check != nil {
		if err := w.Check(ctx, staged); err != nil {
			return written, err
		}
	}
	if err := o.rename(ctx, staged, w); err != nil {
		return written, err
	}
	// An immutable file could not have been renamed.
	flagged, err := o.setFlags(ctx, w.Path, w.Attrs.Flags, w.Delta)
	written.AttrsChanged = written.AttrsChanged || flagged
	return written, err
}

// Move is Install for a file staged anywhere. The caller removes it afterwards, in case it had to be copied.
func (o *Ops) Move(ctx context.Context, staged string, w Write) (Written, error) {
	if filepath.Dir(staged) == filepath.Dir(w.Path) {
		return o.Install(ctx, staged, w)
	}
	content, err := os.Open(staged)
	if err != nil {
		return Written{}, err
	}
	defer content.Close()
	w.Content = content
	return o.Replace(ctx, w)
}

func (o *Ops) rename(ctx context.Context, staged string, w Write) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	err := unix.Rename(staged, w.Path)
	if err == nil {
		return nil
	}
	if !o.UnsafeWrites(w.Attrs) {
		return fmt.Errorf("Unable to replace %s, failed final rename: %s", value.Repr(value.String(w.Path)), OSError(err))
	}
	// A file that is mounted into a container can only be written in place.
	content, err := os.Open(staged)
	if err != nil {
		return err
	}
	defer content.Close()
	file, err := os.OpenFile(w.Path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return err
	}
	// Stopping half way would lose the old content too.
	if err := fill(context.WithoutCancel(ctx), file, content); err != nil {
		return err
	}
	if w.Like != "" {
		if err := o.labelByPolicy(ctx, w.Path, w.Path); err != nil {
			return err
		}
	}
	if _, err := o.setInode(ctx, inode{path: w.Path, name: w.Path}, w.Attrs); err != nil {
		return err
	}
	return os.Remove(staged)
}

// UnsafeWrites reports whether a file may be written in place when it cannot be replaced.
func (o *Ops) UnsafeWrites(a Attrs) bool {
	fromEnvironment, _ := value.ParseBool(value.String(o.Getenv("ANSIBLE_UNSAFE_WRITES")))
	return a.UnsafeWrites.Or(fromEnvironment)
}
