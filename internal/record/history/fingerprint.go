package history

import (
	"crypto/rand"
	"strings"

	"muster/internal/base/keyfile"
)

// fingerprintKey reads the key, and makes it if there is none. It lies beside the database and never in it,
// so that a copy of the database does not let anyone guess at a short secret in a file.
func (s *Store) fingerprintKey() (keyfile.Key, error) {
	fresh := make(keyfile.Key, 32)
	_, _ = rand.Read(fresh) // documented never to fail
	return keyfile.Load(s.home, "history.key", fresh)
}

// fingerprint starts with a name for the key, so that a new key is not taken for a change to every file.
func fingerprint(k keyfile.Key, kind, content string) string {
	return k.Sum("key")[:8] + ":" + k.Sum(kind+" "+content)
}

// sameKey reports whether two fingerprints can be compared.
func sameKey(a, b string) bool {
	key, _, made := strings.Cut(a, ":")
	return made && strings.HasPrefix(b, key+":")
}
