// Package atomicfile replaces a file by writing a draft and renaming it, so that a reader finds
// the old content or the new, and a failure leaves the old.
//
// It is for muster's own files. The files that modules manage go through fileops, which follows Ansible's rules.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

const draftPrefix = ".muster-"

// Durability says what a power cut may undo.
type Durability uint8

const (
	// NoSync is for caches: after a power cut the file may be empty.
	NoSync Durability = iota
	// SyncFile leaves the old content or the new.
	SyncFile
	// SyncFileAndFolder leaves the new content.
	SyncFileAndFolder
)

// Options say how a file is replaced. The zero value suits a private cache.
type Options struct {
	// Mode is 0600 when zero. The umask does not apply.
	Mode       fs.FileMode
	Durability Durability
	// FollowLinks replaces the file that a link leads to, not the link, and refuses what is no regular file.
	FollowLinks bool
}

// Write replaces the file at path with data. Its folder must exist.
func Write(path string, data []byte, o Options) error {
	return Fill(path, o, func(draft *os.File) error {
		_, err := draft.Write(data)
		return err
	})
}

// Fill is Write with the content, and perhaps the owner, that fill gives the draft.
func Fill(path string, o Options, fill func(draft *os.File) error) error {
	if o.FollowLinks {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			return errors.New("it is not a regular file")
		}
	}
	draft, err := os.CreateTemp(filepath.Dir(path), draftPrefix)
	if err != nil {
		return err
	}
	// Neither does anything to a draft that was committed.
	defer os.Remove(draft.Name())
	defer draft.Close()
	if err = fill(draft); err == nil && o.Mode != 0 {
		err = draft.Chmod(o.Mode)
	}
	if err != nil {
		return err
	}
	return commit(draft, path, o.Durability)
}

// Build replaces path with whatever create makes at the path that it is given, which may be a link.
func Build(path string, create func(draft string) error) error {
	dir, err := os.MkdirTemp(filepath.Dir(path), draftPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	draft := filepath.Join(dir, "draft")
	if err := create(draft); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// commit closes a draft and moves it to path.
func commit(draft *os.File, path string, durability Durability) (err error) {
	if durability >= SyncFile {
		err = draft.Sync()
	}
	if err = errors.Join(err, draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), path); err != nil || durability < SyncFileAndFolder {
		return err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
