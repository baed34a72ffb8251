package tree

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"muster/internal/base/diskcache"
)

// item is a file or a symbolic link.
type item struct {
	sum, link  string
	executable bool
}

// listing has the items of a folder by their paths.
type listing map[string]item

// incidental reports whether a name is one that installing or running leaves, or that differs between two builds.
func incidental(name string) bool {
	return name == InstallInfo || name == ManifestName || name == FilesName || leftOver(name)
}

func leftOver(name string) bool {
	name = "/" + name + "/"
	return strings.HasPrefix(name, "/.git/") || strings.Contains(name, "/__pycache__/")
}

func (l listing) digest() string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(l)) {
		if it := l[name]; !incidental(name) {
			fmt.Fprintf(sum, "%s\x00%s\x00%s\x00%t\x00", name, it.sum, it.link, it.executable)
		}
	}
	return "sha256:" + hex.EncodeToString(sum.Sum(nil))
}

// walk visits all that is below root in order, but for what Python and git leave. Root itself may be a link.
func walk(root string, visit func(name string, entry fs.DirEntry) error) error {
	return fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case !leftOver(name):
			return visit(name, entry)
		case entry.IsDir():
			return fs.SkipDir
		}
		return nil
	})
}

// Digest stands for the names, content and executable bits in an installed folder, whichever program installed it.
// The files are read only if one has changed since the answer that is kept in cacheDir.
func Digest(dir, cacheDir string) (string, error) {
	// A file that changes twice within a tick of the clock keeps its stamp.
	const tick = 2 * time.Second
	var names []string
	stamps, settled, recent := sha256.New(), true, time.Now().Add(-tick).UnixNano()
	err := walk(dir, func(name string, entry fs.DirEntry) error {
		if entry.IsDir() || incidental(name) {
			return nil
		}
		var info unix.Stat_t
		err := unix.Lstat(dir+"/"+name, &info)
		fmt.Fprintln(stamps, name, info.Ino, info.Size, info.Mode, info.Mtim.Nano(), info.Ctim.Nano())
		names, settled = append(names, name), settled && info.Ctim.Nano() < recent
		return err
	})
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", dir, err)
	}
	var known struct{ Stamps, Digest string }
	kept, now := diskcache.At(cacheDir, "tree-1", dir), hex.EncodeToString(stamps.Sum(nil))
	if kept.Load(&known) && known.Stamps == now {
		return known.Digest, nil
	}
	found := listing{}
	for _, name := range names {
		if found[name], err = readItem(path.Join(dir, name)); err != nil {
			return "", err
		}
	}
	if known.Stamps, known.Digest = now, found.digest(); settled {
		kept.Store(known)
	}
	return known.Digest, nil
}

func readItem(path string) (it item, err error) {
	info, err := os.Lstat(path)
	if err != nil {
		return it, err
	} else if info.Mode()&fs.ModeSymlink != 0 {
		it.link, err = os.Readlink(path)
		return it, err
	}
	it.executable = info.Mode()&0o100 != 0
	it.sum, err = FileSum(path)
	return it, err
}

// FileSum returns a regular file's SHA-256 in hexadecimal.
func FileSum(path string) (string, error) {
	sum := sha256.New()
	err := CopyFile(sum, path)
	return hex.EncodeToString(sum.Sum(nil)), err
}

// CopyFile writes a regular file to w.
func CopyFile(w io.Writer, path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", filepath.Clean(path))
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}
