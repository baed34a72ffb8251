package tree

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// writer fills a new folder. Links are made last, so nothing is ever written through one.
type writer struct {
	root    string
	fd      int
	dirMode uint32
	dirs    map[string]bool
	listing listing
	buffer  *bufio.Writer
	// intact has the modes that the umask has been seen to leave alone.
	intact map[uint32]bool
}

func newWriter(root string, dirMode uint32) (*writer, error) {
	if err := os.Mkdir(root, fs.FileMode(dirMode)); err != nil {
		return nil, err
	}
	fd, err := unix.Open(root, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	return &writer{root, fd, dirMode, map[string]bool{".": true}, listing{}, bufio.NewWriterSize(nil, 128<<10), map[uint32]bool{}}, err
}

func (w *writer) close() { unix.Close(w.fd) }

func (w *writer) mkdir(name string) error {
	if w.dirs[name] {
		return nil
	}
	if err := w.mkdir(path.Dir(name)); err != nil {
		return err
	}
	w.dirs[name] = true
	return failed(name, unix.Mkdirat(w.fd, name, w.dirMode))
}

func failed(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %q: %w", name, err)
}

// forget removes what an earlier member of the same name has left, since the last one counts.
func (w *writer) forget(name string) error {
	if earlier, known := w.listing[name]; known && earlier.link == "" {
		return failed(name, unix.Unlinkat(w.fd, name, 0))
	}
	return nil
}

// file writes with plain system calls, since os.File adds four to each of the thousands of files.
func (w *writer) file(name string, mode uint32, content io.Reader) error {
	if err := errors.Join(w.mkdir(path.Dir(name)), w.forget(name)); err != nil {
		return err
	}
	fd, err := unix.Openat(w.fd, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, mode)
	if err != nil {
		return failed(name, err)
	}
	sum := sha256.New()
	w.buffer.Reset(descriptor(fd))
	_, err = w.buffer.ReadFrom(io.TeeReader(content, sum))
	w.listing[name] = item{sum: hex.EncodeToString(sum.Sum(nil)), executable: mode&0o100 != 0}
	return failed(name, cmp.Or(err, w.buffer.Flush(), w.setMode(fd, mode), unix.Close(fd)))
}

func (w *writer) setMode(fd int, mode uint32) error {
	var made unix.Stat_t
	if w.intact[mode] {
		return nil
	}
	w.intact[mode] = unix.Fstat(fd, &made) == nil && uint32(made.Mode)&0o777 == mode //nolint:unconvert // 16 bits on darwin
	return unix.Fchmod(fd, mode)
}

type descriptor int

func (d descriptor) Write(p []byte) (done int, err error) {
	for done < len(p) {
		n, err := unix.Write(int(d), p[done:])
		if err != nil && !errors.Is(err, unix.EINTR) {
			return done, err
		}
		done += max(n, 0)
	}
	return done, nil
}

func (w *writer) link(name, target string) error {
	if target == "" {
		return fmt.Errorf("its link %q leads nowhere", name)
	}
	err := errors.Join(w.mkdir(path.Dir(name)), w.forget(name))
	w.listing[name] = item{link: target}
	return err
}

// finish makes the links, and refuses one that leads outside, also by way of others.
func (w *writer) finish() error {
	links := slices.DeleteFunc(slices.Collect(maps.Keys(w.listing)), func(name string) bool { return w.listing[name].link == "" })
	slices.Sort(links)
	for _, name := range links {
		if err := unix.Symlinkat(w.listing[name].link, w.fd, name); err != nil {
			return failed(name, err)
		}
	}
	for _, name := range links {
		if _, inside := resolve(w.root, name); !inside {
			return outside(name, w.listing[name].link)
		}
	}
	return nil
}

// resolve follows the links in a name, which need not exist, for as long as they stay within root.
func resolve(root, name string) (real string, inside bool) {
	const maxLinks = 40
	real = "."
	for rest, hops := strings.Split(name, "/"), 0; len(rest) > 0; {
		if rest[0] == ".." && real == "." {
			return "", false
		}
		next := path.Join(real, rest[0])
		rest = rest[1:]
		if target, err := os.Readlink(root + "/" + next); err != nil {
			real = next
		} else if hops++; hops > maxLinks || path.IsAbs(target) {
			return "", false
		} else {
			rest = append(strings.Split(target, "/"), rest...)
		}
	}
	return real, true
}

// Contained refuses a name that links lead out of root.
func Contained(root, name string) error {
	if _, inside := resolve(root, name); !inside {
		return fmt.Errorf("a link leads from %q to a place outside", name)
	}
	return nil
}
