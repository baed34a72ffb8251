package archive

import (
	"archive/tar"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"muster/internal/host/module/fileops"
)

func (u *unpacker) extract(ctx context.Context) error {
	var dirs []member
	err := u.eachSelected(ctx, func(m member) error {
		path, err := u.root.locate(m.Name)
		if err != nil || m.Name == "" {
			return err
		}
		existing, absent := fileops.Lstat(path)
		if absent == nil && u.keeps(m, &existing) {
			return nil
		}
		if absent != nil {
			if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
				return err
			}
		}
		if !m.isFile() && !m.isDir() || existing.IsLink() {
			u.root.linksChanged()
		}
		if !m.isDir() {
			return u.place(ctx, m, path, existing.IsDir())
		}
		if u.isZip() && existing.IsDir() {
			return nil // unzip leaves a directory that it finds as it is
		}
		dirs = append(dirs, m)
		return makeDir(path, &existing, absent == nil)
	})
	// A directory gets its mode and time last: the mode may forbid writing, and writing changes the time.
	for _, m := range slices.Backward(dirs) {
		if path, outside := u.root.locate(m.Name); outside == nil && fileops.StateOf(path) == fileops.Directory {
			err = errors.Join(err, u.restore(ctx, m, path))
		}
	}
	return err
}

func makeDir(path string, existing *fileops.Info, exists bool) error {
	if existing.IsDir() {
		return nil
	}
	if exists {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return os.Mkdir(path, 0o700)
}

// place makes a file or a link beside its path and renames it, so that a running program
// or a reader never meets half a file, and a link that is there is replaced rather than followed.
func (u *unpacker) place(ctx context.Context, m member, path string, overDir bool) error {
	staged, err := u.stage(ctx, m, path)
	if err != nil {
		return err
	}
	if m.Typeflag != tar.TypeLink {
		err = u.restore(ctx, m, staged)
	}
	if err == nil && overDir {
		err = os.Remove(path)
	}
	if err == nil {
		err = unix.Rename(staged, path)
	}
	// Renaming one hard link over another of the same file leaves both.
	if err != nil || m.Typeflag == tar.TypeLink {
		os.Remove(staged)
	}
	return err
}

func (u *unpacker) stage(ctx context.Context, m member, path string) (string, error) {
	staged := fileops.TempName(filepath.Dir(path), "")
	switch m.Typeflag {
	case tar.TypeSymlink:
		return staged, os.Symlink(m.Linkname, staged)
	case tar.TypeLink:
		target, err := u.root.locate(m.Linkname)
		if err != nil {
			return "", err
		}
		return staged, unix.Linkat(unix.AT_FDCWD, target, unix.AT_FDCWD, staged, 0)
	}
	content, err := m.content()
	if err != nil {
		return "", err
	}
	defer content.Close()
	return u.o.Stage(ctx, filepath.Dir(path), path, content)
}

// restore gives path the member's owner, mode and time.
func (u *unpacker) restore(ctx context.Context, m member, path string) error {
	if u.restoresOwners() {
		uid, gid := u.owners(ctx, m)
		if err := os.Lchown(path, int(uid), int(gid)); err != nil {
			return err
		}
	}
	if m.Typeflag != tar.TypeSymlink {
		if err := unix.Chmod(path, u.perm(m)); err != nil {
			return &os.PathError{Op: "chmod", Path: m.Name, Err: err}
		}
	}
	times := []unix.Timespec{unix.NsecToTimespec(time.Now().UnixNano()), unix.NsecToTimespec(m.ModTime.UnixNano())}
	return unix.UtimesNanoAt(unix.AT_FDCWD, path, times, unix.AT_SYMLINK_NOFOLLOW)
}
