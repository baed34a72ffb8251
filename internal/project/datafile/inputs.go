package datafile

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"
)

// Input is a file or folder that a run has sent or used without loading it, with enough to tell later whether it has changed.
// Shape and Sum are plain digests, and so not fit to store.
type Input struct {
	// Name is the path, or what stands for one that may not be shown.
	Name string
	// Shape covers the names and sizes, and Sum the bytes on disk.
	Shape, Sum string
	// Rough is set if Sum has a file's times and inode in place of its bytes, which would have taken too long to read.
	Rough bool
}

// mostExamined is how many bytes of a file or folder are read only to tell whether they change.
const mostExamined = 16 << 20

// Inputs collects the inputs of a run. It is safe for concurrent use, and the nil Inputs collects nothing.
type Inputs struct {
	// seen holds each Input that has been noted, and each examination that has been made.
	seen sync.Map

	mu    sync.Mutex
	fresh []Input
}

// FileInput is the input of a file whose SHA-1 is known.
func FileInput(name string, size int64, sha1 string) Input {
	return Input{Name: name, Shape: fmt.Sprint(size), Sum: sha1}
}

// Note adds an input.
func (c *Inputs) Note(input Input) {
	if c == nil {
		return
	}
	if _, seen := c.seen.LoadOrStore(input, true); !seen {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.fresh = append(c.fresh, input)
	}
}

// Examine adds a file or folder under the given name, if there is one at path. Each version is read once, for all hosts.
func (c *Inputs) Examine(name, path string) {
	if c == nil {
		return
	}
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		return
	}
	if _, seen := c.seen.LoadOrStore([...]string{name, path, stamp(path)}, true); seen {
		return
	}
	x := examination{left: mostExamined}
	if !info.IsDir() {
		input := FileInput(name, info.Size(), x.sum(path, info))
		input.Rough = x.rough
		c.Note(input)
		return
	}
	shape, sum := sha1.New(), sha1.New()
	// The slash has a link to a folder followed.
	_ = filepath.WalkDir(path+"/", func(inner string, _ fs.DirEntry, _ error) error {
		x.entry(shape, sum, inner[min(len(path), len(inner)):], inner)
		return nil
	})
	c.Note(Input{Name: name, Shape: hex.EncodeToString(shape.Sum(nil)), Sum: hex.EncodeToString(sum.Sum(nil)), Rough: x.rough})
}

// Take returns the inputs that are new since the last call.
func (c *Inputs) Take() (fresh []Input) {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	fresh, c.fresh = c.fresh, nil
	return fresh
}

type examination struct {
	left  int64
	rough bool
}

// entry takes a link to a file for that file too.
func (x *examination) entry(shape, sum hash.Hash, name, path string) {
	target, _ := os.Readlink(path)
	fmt.Fprintf(shape, "%q %q\n", name, target)
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		fmt.Fprintln(shape, info.Size())
		fmt.Fprintln(sum, x.sum(path, info))
	}
}

func (x *examination) sum(path string, info fs.FileInfo) string {
	// Opening a file costs about as much as reading this many bytes.
	const opening = 8 << 10
	if info.Size()+opening <= x.left {
		x.left -= info.Size() + opening
		if sum, err := sumOf(path); err == nil {
			return sum
		}
	}
	x.rough = true
	return stamp(path)
}

func sumOf(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha1.New()
	_, err = io.Copy(sum, io.LimitReader(file, mostExamined))
	return hex.EncodeToString(sum.Sum(nil)), err
}

// stamp has the time of the last change too, which no program can set back.
func stamp(path string) string {
	var info unix.Stat_t
	err := unix.Stat(path, &info)
	return fmt.Sprint(info.Size, info.Mtim, info.Ctim, info.Ino, err)
}
