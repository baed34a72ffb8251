package staging

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"muster/internal/base/atomicfile"
	"muster/internal/host/module/fileops"
)

// copies is a private folder that lasts for the run.
type copies struct {
	dir string
	// views holds the folders that were copied for one task and one choice of versions.
	views map[string]string
}

// place returns a new path with the given base name, which modules go by.
func (c *copies) place(name string) (path string, err error) {
	if c.dir == "" {
		if c.dir, err = os.MkdirTemp("", "muster-variants-"); err != nil {
			return "", err
		}
		c.views = map[string]string{}
	}
	dir, err := os.MkdirTemp(c.dir, "")
	return filepath.Join(dir, name), err
}

func (c *copies) of(path string) (string, error) {
	place, err := c.place(filepath.Base(path))
	if err == nil {
		err = duplicate(path, place)
	}
	if err != nil {
		return "", err
	}
	return place, nil
}

// named returns a copy under the name by which a task knows it, which differs when the task names a link.
func (c *copies) named(copied, name string) (string, error) {
	if filepath.Base(copied) == name {
		return copied, nil
	}
	place, err := c.place(name)
	if err != nil {
		return "", err
	}
	if fileops.IsDir(copied) {
		return place, os.Symlink(copied, place)
	}
	return place, os.Link(copied, place)
}

// duplicate copies a file or a link to a new path, with its mode and time.
func duplicate(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	twin, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(twin, source)
	// Only root can keep another user's file that user's.
	if owned, err := fileops.Lstat(from); err == nil {
		_ = twin.Chown(int(owned.Uid), int(owned.Gid))
	}
	return errors.Join(err, twin.Chmod(info.Mode()), twin.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// replace puts a copy of from at a path that exists, in one step.
func replace(from, to string) error {
	return atomicfile.Build(to, func(draft string) error { return duplicate(from, draft) })
}

func sameContent(a, b string) bool {
	if target, err := os.Readlink(a); err == nil {
		other, _ := os.Readlink(b)
		return target == other
	}
	content, err := os.Open(a)
	if err != nil {
		return false
	}
	defer content.Close()
	return fileops.Holds(b, content)
}

// view copies a folder. Each file that instead lists is taken from the path given there, or left out if that is "".
func (c *copies) view(key, root string, instead map[string]string) (string, error) {
	if made, ok := c.views[key]; ok {
		return made, nil
	}
	place, err := c.place(filepath.Base(root))
	if err != nil {
		return "", err
	}
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		to := place + path[len(root):]
		if from, listed := instead[path]; listed && from == "" {
			return nil
		} else if listed {
			return duplicate(from, to)
		}
		info, err := entry.Info()
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.Mkdir(to, info.Mode().Perm()|0o700)
		case entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink:
			return duplicate(path, to)
		}
		return nil
	})
	if err == nil {
		c.views[key] = place
	}
	return place, err
}
