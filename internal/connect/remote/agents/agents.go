// Package agents holds the agent binaries that a muster binary can install.
//
// `make build` packs them into packed/ and builds with the tag `agents`. Any other build has only itself to offer.
package agents

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"

	"muster/internal/base/platform"
	"muster/internal/host/agent/launch"
)

// Packed is a set of gzip files named OS-ARCH.gz, each with its binary's SHA-256 as its comment.
type Packed struct {
	load func() (*index, error)
}

type index struct {
	build  string
	images map[platform.Platform]launch.Image
}

// New returns the agents of this build. self is the path of the running binary.
func New(self string) launch.Agents {
	if files := embedded(); files != nil {
		return FromFiles(files)
	}
	return launch.OpenFile(self, "")
}

// Platforms lists, as OS/ARCH, where the agents of this build run.
func Platforms() []string {
	files := embedded()
	if files == nil {
		return []string{platform.Current().String()}
	}
	names, _ := fs.Glob(files, packedFiles) // only a bad pattern fails
	for i, name := range names {
		names[i] = platformOf(name).String()
	}
	return names
}

const packedFiles = "packed/*.gz"

func platformOf(name string) platform.Platform {
	system, arch, _ := strings.Cut(strings.TrimSuffix(path.Base(name), ".gz"), "-")
	return platform.Platform{OS: system, Arch: arch}
}

// FromFiles returns the agents in the folder packed/ of files.
func FromFiles(files fs.FS) *Packed {
	return &Packed{load: sync.OnceValues(func() (*index, error) { return readIndex(files) })}
}

// Build implements launch.Agents.
func (p *Packed) Build() (string, error) {
	index, err := p.load()
	if err != nil {
		return "", err
	}
	return index.build, nil
}

// For implements launch.Agents.
func (p *Packed) For(wanted platform.Platform) (launch.Image, error) {
	index, err := p.load()
	if err != nil {
		return launch.Image{}, err
	}
	image, ok := index.images[wanted]
	if !ok {
		return launch.Image{}, launch.NoImageError(wanted)
	}
	return image, nil
}

// readIndex reads only each file's header and trailer.
func readIndex(files fs.FS) (*index, error) {
	names, err := fs.Glob(files, packedFiles)
	if err != nil {
		return nil, err
	}
	hash := sha256.New()
	images := map[platform.Platform]launch.Image{}
	for _, name := range names {
		image, digest, err := readImage(files, name)
		if err != nil {
			return nil, fmt.Errorf("the embedded agent %s: %w", name, err)
		}
		hash.Write([]byte(digest))
		images[platformOf(name)] = image
	}
	return &index{build: launch.BuildName(hash.Sum(nil)), images: images}, nil
}

func readImage(files fs.FS, name string) (launch.Image, string, error) {
	file, err := files.Open(name)
	if err != nil {
		return launch.Image{}, "", err
	}
	info, err := file.Stat()
	if err != nil {
		return launch.Image{}, "", err
	}
	var trailer [8]byte
	if _, err := file.(io.ReaderAt).ReadAt(trailer[:], info.Size()-int64(len(trailer))); err != nil {
		return launch.Image{}, "", err
	}
	content, err := gzip.NewReader(file)
	if err != nil {
		return launch.Image{}, "", err
	}
	size := int64(binary.LittleEndian.Uint32(trailer[4:]))
	unpack := sync.OnceValues(func() ([]byte, error) {
		data := make([]byte, size)
		_, err := io.ReadFull(content, data)
		return data, err
	})
	open := func() (io.Reader, error) {
		data, err := unpack()
		return bytes.NewReader(data), err
	}
	packed := func() io.Reader { return io.NewSectionReader(file.(io.ReaderAt), 0, info.Size()) }
	return launch.Image{Size: size, Sum: binary.LittleEndian.Uint32(trailer[:]), Open: open, Gzip: packed}, content.Comment, nil
}
