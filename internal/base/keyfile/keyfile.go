// Package keyfile keeps a random key in a private file, for hashing text that may hold a secret.
// With a plain hash, anyone who read it could find a short password by trying.
package keyfile

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"syscall"

	"muster/internal/base/folder"
)

// Key is the content of a key file.
type Key []byte

// Load returns the key of that name. If there is none, or a crash has left less than a whole one, it stores fresh there.
// Processes that start together get the same key.
func Load(dir *folder.Folder, name string, fresh Key) (key Key, err error) {
	file, err := dir.OpenShared(name)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	// A key that exists needs no right to write.
	if key, err = read(file); err != nil || len(key) >= len(fresh) {
		return key, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return nil, err
	}
	if key, err = read(file); err != nil || len(key) >= len(fresh) {
		return key, err
	}
	if _, err := file.WriteAt(fresh, 0); err != nil {
		return nil, err
	}
	return fresh, file.Sync()
}

func read(file *os.File) (Key, error) { return io.ReadAll(io.NewSectionReader(file, 0, 4<<10)) }

// Sum returns 32 hexadecimal digits that tell text from any other, and say nothing about it without the key.
func (k Key) Sum(text string) string {
	mac := hmac.New(sha256.New, k)
	_, _ = io.WriteString(mac, text) // a hash takes everything
	return hex.EncodeToString(mac.Sum(nil)[:16])
}
