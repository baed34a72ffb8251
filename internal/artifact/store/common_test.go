package store

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func teamFolder(t *testing.T) string {
	dir := t.TempDir()
	if err := os.Chmod(dir, fs.ModeSetgid|0o770); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestWhatChangesAfterItsCheckIsNotHandedOn(t *testing.T) {
	dir, sound := teamFolder(t), bytes.Repeat([]byte("x"), 2*pieceSize+1)
	s := open(t, dir)
	digest, err := s.Write(sound)
	if err := errors.Join(err, s.Share(digest), s.Check(digest)); err != nil {
		t.Fatal(err)
	}
	path, err := s.File(digest)
	if err != nil || strings.HasPrefix(path, dir) {
		t.Errorf("File gave %s and %v", path, err)
	}
	for name, changed := range map[string][]byte{"cut": sound[:pieceSize+9], "altered": append(bytes.Clone(sound[:2*pieceSize]), 'y')} {
		if err := os.WriteFile(filepath.Join(dir, blobName(digest)), changed, 0); err != nil {
			t.Fatal(err)
		}
		content, _, err := s.Open(digest)
		if err != nil {
			t.Fatal(err)
		}
		got, err := io.ReadAll(content)
		content.Close()
		if _, damaged := errors.AsType[*DamagedError](err); !damaged || !bytes.HasPrefix(sound, got) {
			t.Errorf("%s: %d bytes came, and then %v", name, len(got), err)
		}
	}
}

func TestNoLinkOfATeamsFolderIsFollowed(t *testing.T) {
	for _, name := range []string{"blobs", ingestDir, servedDir, useLock, indexLock, keyName, indexName} {
		dir, elsewhere := teamFolder(t), t.TempDir()
		target := elsewhere
		if strings.Contains(name, ".") {
			target = filepath.Join(elsewhere, "file")
		}
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
		_, err := Open(dir)
		if made, _ := os.ReadDir(elsewhere); len(made) > 0 || err == nil || !strings.Contains(err.Error(), name+": it is a link") {
			t.Errorf("with %s a link, %v was made elsewhere, and Open gave %v", name, made, err)
		}
	}
}
