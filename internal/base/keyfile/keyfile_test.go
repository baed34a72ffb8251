package keyfile

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"muster/internal/base/folder"
)

func load(path string, fresh Key) (Key, error) {
	dir, err := folder.Open(filepath.Dir(path), folder.Options{})
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return Load(dir, filepath.Base(path), fresh)
}

func TestLoadersAgreeOnOneKey(t *testing.T) {
	path, keys := filepath.Join(t.TempDir(), "key"), make([]string, 8)
	var loaders sync.WaitGroup
	for i := range keys {
		loaders.Go(func() {
			key, err := load(path, Key(rand.Text()))
			if keys[i] = string(key); err != nil {
				t.Error(err)
			}
		})
	}
	loaders.Wait()
	stored, _ := os.ReadFile(path)
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 || !slices.Equal(slices.Compact(keys), []string{string(stored)}) {
		t.Errorf("got %q for the stored %q: %v, %v", keys, stored, info, err)
	}
}

func TestAKeyCutShortIsReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(path, []byte("ha"), 0o600); err != nil {
		t.Fatal(err)
	}
	if key, err := load(path, Key("whole")); string(key) != "whole" {
		t.Errorf("got %q, %v", key, err)
	}
}

// Stored fingerprints depend on this: HMAC-SHA-256, cut to 128 bits. The values are RFC 4231's second case.
func TestSum(t *testing.T) {
	if got := Key("Jefe").Sum("what do ya want for nothing?"); got != "5bdcc146bf60754e6a042426089575c7" {
		t.Error(got)
	}
}
