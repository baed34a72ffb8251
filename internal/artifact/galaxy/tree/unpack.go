package tree

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// UnpackRole makes a role's folder as ansible-galaxy does: from the files and symbolic links around the outermost
// meta/main.yml. It returns the folder's Digest.
func UnpackRole(ctx context.Context, open Opener, dir string) (string, error) {
	var top string
	err := members(ctx, open, func(header *tar.Header, _ io.Reader) error {
		if name := "/" + header.Name; strings.HasSuffix(name, "/meta/main.yml") || strings.HasSuffix(name, "/meta/main.yaml") {
			if around := path.Dir(path.Dir(header.Name)); top == "" || around == "." || len(around) < len(top) {
				top = around
			}
		}
		return nil
	})
	if err != nil {
		return "", err
	} else if top == "" {
		return "", errors.New("it has no meta/main.yml, which every role must have")
	}
	return unpack(ctx, open, dir, top, false)
}

// UnpackCopy makes the folder that Pack was given, and returns its Digest.
func UnpackCopy(ctx context.Context, open Opener, dir string) (string, error) {
	return unpack(ctx, open, dir, ".", true)
}

func unpack(ctx context.Context, open Opener, dir, top string, asPacked bool) (string, error) {
	w, err := newWriter(dir, 0o777)
	if err != nil {
		return "", err
	}
	defer w.close()
	err = members(ctx, open, func(header *tar.Header, content io.Reader) error {
		switch name := strings.TrimPrefix(header.Name, top+"/"); {
		case header.Typeflag == tar.TypeSymlink:
			// ansible-galaxy tidies a role's links. A ".." further on stays, since it may follow another link.
			if target := header.Linkname; !asPacked && target != "" && !strings.Contains(strings.TrimLeft(target, "./"), "..") {
				header.Linkname = path.Clean(target)
			}
			return w.link(name, header.Linkname)
		case header.Typeflag == tar.TypeDir && asPacked:
			return w.mkdir(name)
		case header.Typeflag == tar.TypeReg || header.Typeflag == tar.TypeGNUSparse:
			mode := uint32(header.Mode&0o755 | 0o600)
			if mode&0o100 == 0 {
				mode &^= 0o111
			}
			if err := w.file(name, mode, content); err != nil || header.ModTime.Unix() <= 0 {
				return err
			}
			return os.Chtimes(filepath.Join(dir, name), time.Time{}, header.ModTime)
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return w.listing.digest(), w.finish()
}

// UnpackCollection makes a collection's folder from what its FILES.json lists, and holds each file to its checksum.
// It returns the folder's Digest.
func UnpackCollection(ctx context.Context, open Opener, dir string) (string, error) {
	w, err := newWriter(dir, 0o755)
	if err != nil {
		return "", err
	}
	defer w.close()
	var files FileList
	err = members(ctx, open, func(header *tar.Header, content io.Reader) error {
		if header.Name == FilesName {
			text, err := readDocument(header, content)
			if err == nil {
				files, err = ParseFiles(text)
			}
			if content = bytes.NewReader(text); err != nil {
				return err
			}
		}
		return w.member(header, content)
	})
	if err == nil {
		err = w.keepOnly(files)
	}
	if err == nil {
		err = w.finish()
	}
	if err == nil {
		err = w.holdTo(files)
	}
	return w.listing.digest(), err
}

func (w *writer) member(header *tar.Header, content io.Reader) error {
	switch mode := plainMode(header.Mode); header.Typeflag {
	case tar.TypeDir:
		return w.mkdir(header.Name)
	case tar.TypeSymlink:
		return w.link(header.Name, header.Linkname)
	case tar.TypeReg, tar.TypeGNUSparse:
		return w.file(header.Name, mode, content)
	case tar.TypeLink:
		first, err := os.Open(filepath.Join(w.root, header.Linkname))
		if err != nil {
			return fmt.Errorf("its link %q leads to %q, which it does not have", header.Name, header.Linkname)
		}
		defer first.Close()
		return w.file(header.Name, mode, first)
	}
	return nil
}

func plainMode(mode int64) uint32 {
	if mode&0o100 != 0 {
		return 0o755
	}
	return 0o644
}

// keepOnly removes the members that are not listed. The list may come anywhere in the archive, which is read only once.
func (w *writer) keepOnly(files FileList) error {
	for _, name := range []string{ManifestName, FilesName} {
		if w.listing[name].sum == "" {
			return fmt.Errorf("it has no %s", name)
		}
	}
	listed := map[string]bool{".": true, ManifestName: true, FilesName: true}
	for _, f := range files.Files {
		if _, isFile := w.listing[f.Name]; !isFile && (f.Type == "file" || !w.dirs[f.Name]) {
			return fmt.Errorf("it lacks %q, which its %s lists", f.Name, FilesName)
		}
		for name := f.Name; !listed[name]; name = path.Dir(name) {
			listed[name] = true
		}
	}
	var err error
	for name := range w.listing {
		if !listed[name] {
			err = errors.Join(err, w.forget(name))
			delete(w.listing, name)
		}
	}
	for name := range w.dirs {
		if !listed[name] {
			err = errors.Join(err, os.RemoveAll(filepath.Join(w.root, name)))
		}
	}
	return err
}

func (w *writer) holdTo(files FileList) error {
	for _, f := range files.Files {
		found := w.listing[f.Name]
		if found.link != "" {
			real, _ := resolve(w.root, f.Name)
			found = w.listing[real]
		}
		if f.Type == "file" && f.Sum != "" && f.Sum != found.sum {
			return fmt.Errorf("its file %q does not have the checksum that its %s lists", f.Name, FilesName)
		}
	}
	return nil
}
