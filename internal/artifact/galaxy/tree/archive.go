// Package tree turns the archives of roles and collections into folders and back, and puts folders in place whole.
package tree

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"

	"github.com/klauspost/compress/gzip"
	"github.com/ulikunitz/xz"
)

// Opener reads an archive from its start.
type Opener func() (io.ReadCloser, error)

// maxUnpacked is far beyond any role or collection, and keeps a small archive from filling the disk.
const maxUnpacked = 4 << 30

var errEnough = errors.New("the rest of the archive is not needed")

// members calls visit with each member of a tar archive, under its clean name. It refuses one that leads outside.
func members(ctx context.Context, open Opener, visit func(*tar.Header, io.Reader) error) error {
	file, err := open()
	if err != nil {
		return err
	}
	defer file.Close()
	plain, err := decompressed(bufio.NewReaderSize(file, 32<<10))
	if err != nil {
		return fmt.Errorf("it is not a whole tar archive: %w", err)
	}
	archive, room := tar.NewReader(plain), int64(maxUnpacked)
	for ctx.Err() == nil {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("it is not a whole tar archive: %w", err)
		} else if header.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		if header.Typeflag == tar.TypeLink && !filepath.IsLocal(header.Linkname) {
			return outside(header.Name, header.Linkname)
		} else if !filepath.IsLocal(header.Name) {
			return outside(header.Name, "")
		} else if room -= min(header.Size, maxUnpacked) + 4096; room < 0 {
			return fmt.Errorf("it unpacks to more than %d GiB", maxUnpacked>>30)
		}
		header.Name = path.Clean(header.Name)
		if err := visit(header, archive); errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func decompressed(r *bufio.Reader) (io.Reader, error) {
	switch start, _ := r.Peek(6); {
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return gzip.NewReader(r)
	case bytes.HasPrefix(start, []byte("BZh")):
		return bzip2.NewReader(r), nil
	case bytes.HasPrefix(start, []byte("\xfd7zXZ\x00")):
		return xz.NewReader(r)
	}
	return r, nil
}

func outside(name, target string) error {
	if target == "" {
		return fmt.Errorf("its member %q would be placed outside its folder", name)
	}
	return fmt.Errorf("its link %q leads to %q, outside its folder", name, target)
}

const maxDocument = 64 << 20

func readDocument(header *tar.Header, content io.Reader) ([]byte, error) {
	if header.Size > maxDocument {
		return nil, fmt.Errorf("its %s is larger than %d MiB", header.Name, maxDocument>>20)
	}
	text := make([]byte, header.Size)
	_, err := io.ReadFull(content, text)
	return text, err
}

// Member returns one small file of an archive.
func Member(ctx context.Context, open Opener, name string) (text []byte, err error) {
	err = members(ctx, open, func(header *tar.Header, content io.Reader) (err error) {
		if header.Name != name {
			return nil
		} else if text, err = readDocument(header, content); err != nil {
			return err
		}
		return errEnough
	})
	if err == nil && text == nil {
		err = fmt.Errorf("it has no %s", name)
	}
	return text, err
}
