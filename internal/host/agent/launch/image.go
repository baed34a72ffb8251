package launch

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"sync"

	"muster/internal/base/platform"
)

// Agents are the agent binaries of one build.
type Agents interface {
	// Build returns the hash under which hosts cache them.
	Build() (string, error)
	For(platform.Platform) (Image, error)
}

// Image is one agent binary.
type Image struct {
	Size int64
	// Sum is the CRC-32 that shows damage. It is not what keeps other users out: the cache's folder does that.
	Sum  uint32
	Open func() (io.Reader, error)
	// Gzip, when set, gives the same content compressed, which is under half as much to send.
	Gzip func() io.Reader
}

// BuildName shortens a SHA-256 to the name of a build.
func BuildName(digest []byte) string { return hex.EncodeToString(digest[:16]) }

// NoImageError says how to get the agent that a build lacks.
func NoImageError(p platform.Platform) error {
	if p.OS != "linux" {
		return fmt.Errorf("there is no agent for %s", p)
	}
	return fmt.Errorf("this muster holds no agent for %s; build one that does with `make build AGENTS=%s`", p, p.Arch)
}

// File is a binary on disk that serves as the agent for this platform alone.
type File struct {
	build func() (string, error)
	image func() (Image, error)
}

// OpenFile opens path when it is first needed, and keeps it open. An empty build is computed from the content.
func OpenFile(path, build string) *File { return openFile(path, build, takeSum) }

func openFile(path, build string, sumOf func(*os.File) (uint32, error)) *File {
	image := sync.OnceValues(func() (Image, error) { return readImage(path, sumOf) })
	return &File{image: image, build: sync.OnceValues(func() (string, error) {
		if build != "" {
			return build, nil
		}
		return hashImage(image)
	})}
}

// Build implements Agents.
func (f *File) Build() (string, error) { return f.build() }

// For implements Agents.
func (f *File) For(p platform.Platform) (Image, error) {
	if p != platform.Current() {
		return Image{}, NoImageError(p)
	}
	return f.image()
}

func readImage(path string, sumOf func(*os.File) (uint32, error)) (Image, error) {
	file, err := os.Open(path)
	if err != nil {
		return Image{}, err
	}
	info, err := file.Stat()
	if err != nil {
		return Image{}, err
	}
	sum, err := sumOf(file)
	open := func() (io.Reader, error) { return io.NewSectionReader(file, 0, info.Size()), nil }
	return Image{Size: info.Size(), Sum: sum, Open: open}, err
}

func takeSum(file *os.File) (uint32, error) {
	sum := crc32.NewIEEE()
	_, err := io.Copy(sum, file)
	return sum.Sum32(), err
}

func hashImage(get func() (Image, error)) (string, error) {
	image, err := get()
	if err != nil {
		return "", err
	}
	content, err := image.Open()
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	_, err = io.Copy(hash, content)
	return BuildName(hash.Sum(nil)), err
}
