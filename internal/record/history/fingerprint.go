package history

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// fingerprintKey lies beside the database and never in it: with a plain hash, or with the key at hand,
// a short secret in a file could be found by trying.
type fingerprintKey []byte

// fingerprintKey reads the key, and makes it if there is none.
func (s *Store) fingerprintKey() (key fingerprintKey, err error) {
	file, err := os.OpenFile(filepath.Join(filepath.Dir(s.path), "history.key"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return nil, err
	}
	key = make(fingerprintKey, sha256.Size)
	if _, err = io.ReadFull(file, key); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		_, _ = rand.Read(key) // documented never to fail
		_, err = file.WriteAt(key, 0)
	}
	return key, err
}

func (k fingerprintKey) sum(text string) string {
	mac := hmac.New(sha256.New, k)
	_, _ = io.WriteString(mac, text) // a hash takes everything
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// fingerprint starts with a name for the key, so that a new key is not taken for a change to every file.
func (k fingerprintKey) fingerprint(content string) string {
	return k.sum("key")[:8] + ":" + k.sum("file "+content)
}

// sameKey reports whether two fingerprints can be compared.
func sameKey(a, b string) bool {
	key, _, made := strings.Cut(a, ":")
	return made && strings.HasPrefix(b, key+":")
}
