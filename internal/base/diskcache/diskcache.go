// Package diskcache keeps results that are slow to work out and safe to lose.
package diskcache

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"muster/internal/base/folder"
)

// Entry is the place of one result. The zero Entry holds nothing and keeps nothing.
type Entry struct{ path string }

// At returns the entry for a key. The format names the kind of result and its version, such as "routing-v1".
// An empty dir turns caching off.
func At(dir, format string, key ...string) Entry {
	if dir == "" {
		return Entry{}
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", key))
	return Entry{filepath.Join(dir, format, hex.EncodeToString(sum[:16])+".json")}
}

// Stamp is a key that changes when the file at path does.
func Stamp(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return path
	}
	return fmt.Sprint(path, " ", info.Size(), " ", info.ModTime().UnixNano())
}

// Load reads the result and reports whether there was a sound one.
func (e Entry) Load(result any) bool {
	data, err := os.ReadFile(e.path)
	return err == nil && json.Unmarshal(data, result) == nil
}

// Store keeps the result if it can: a full or read-only cache only makes the next run slower.
func (e Entry) Store(result any) {
	if data, err := json.Marshal(result); err == nil && e.path != "" {
		_ = WriteFile(e.path, data)
	}
}

// WriteFile replaces a private file in one step, making its folder if need be. What root writes in a user's folder is that user's.
func WriteFile(path string, data []byte) error {
	dir, err := folder.Open(filepath.Dir(path), folder.Options{})
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.WriteFile(filepath.Base(path), data)
}
