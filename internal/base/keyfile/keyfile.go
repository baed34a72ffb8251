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
)

// Key is the content of a key file.
type Key []byte

// Load returns the key at path. If there is none, or a crash has left less than a whole one, it stores fresh there.
// Processes that start together get the same key.
func Load(path string, fresh Key) (key Key, err error) {
	// A key that exists needs no right to write.
	if key, err = os.ReadFile(path); err == nil && len(key) >= len(fresh) {
		return key, nil
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return nil, err
	}
	if key, err = io.ReadAll(file); err != nil || len(key) >= len(fresh) {
		return key, err
	}
	if _, err := file.WriteAt(fresh, 0); err != nil {
		return nil, err
	}
	return fresh, file.Sync()
}

// Sum returns 32 hexadecimal digits that tell text from any other, and say nothing about it without the key.
func (k Key) Sum(text string) string {
	mac := hmac.New(sha256.New, k)
	_, _ = io.WriteString(mac, text) // a hash takes everything
	return hex.EncodeToString(mac.Sum(nil)[:16])
}
