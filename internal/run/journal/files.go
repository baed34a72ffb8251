package journal

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// readLimit is the size up to which a file is known by its content. Reading a larger one would slow the run.
const readLimit = 256 << 10

// fileDigests reads a file again only when its size or time has changed, and a folder once.
type fileDigests struct {
	mu    sync.Mutex
	known map[string]fileDigest
}

type fileDigest struct {
	info   fs.FileInfo
	digest Digest
}

// of returns zero for a file that is gone. isNew is false when the last call had the same answer.
func (f *fileDigests) of(path string) (digest Digest, isNew bool) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	last, met := f.known[path]
	if met && (info.IsDir() || info.Size() == last.info.Size() && info.ModTime().Equal(last.info.ModTime())) {
		return last.digest, false
	}
	if f.known == nil {
		f.known = map[string]fileDigest{}
	}
	f.known[path] = fileDigest{info, digestOf(path, info)}
	return f.known[path].digest, true
}

func digestOf(path string, info fs.FileInfo) Digest {
	sum := NewSummer()
	switch {
	case info.IsDir():
		// The dot follows a link to the folder. What cannot be listed is the task's to report.
		_ = filepath.WalkDir(path+"/.", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				if info, err := os.Stat(name); err == nil {
					sum.Texts(name, stampOf(info))
				}
			}
			return nil
		})
	case info.Mode().IsRegular() && info.Size() <= readLimit:
		content, _ := os.ReadFile(path)
		sum.Texts(string(content))
	default:
		sum.Texts(stampOf(info))
	}
	return sum.Sum()
}

func stampOf(info fs.FileInfo) string { return fmt.Sprint(info.Size(), info.ModTime().UnixNano()) }
