// Package passhash makes the crypt(3) password hashes that Ansible makes through passlib.
package passhash

import (
	"cmp"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strings"

	"github.com/go-crypt/x/bcrypt"
	"github.com/go-crypt/x/crypt"

	"muster/internal/py/pyrandom"
)

const (
	saltLetters = "./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

	// A SHA hash with this many rounds does not say so.
	implicitRounds       = 5000
	minRounds, maxRounds = 1000, 999_999_999
	maxPassword          = 4096
	maxBcryptPassword    = 72
)

// Settings choose one hash of a password. Each zero value takes the scheme's default, and a random salt.
type Settings struct {
	Salt             string
	SaltSize, Rounds int
	// Ident is the variant of bcrypt.
	Ident string
	// SaltIsSeed takes the bytes of Salt as the randomness from which libxcrypt would make one.
	SaltIsSeed bool
}

// Scheme is a way of hashing.
type Scheme struct {
	// Ident is the default of Settings.Ident, and empty for a scheme without variants.
	Ident    string
	saltSize int
	fromSeed func(seed string, size int) (string, error)
	hash     func(password []byte, s Settings) (string, error)
}

// Named returns a scheme by passlib's name for it.
func Named(name string) (Scheme, bool) {
	switch name {
	case "md5_crypt":
		return Scheme{saltSize: 8, fromSeed: cryptSalt, hash: md5Crypt}, true
	case "sha256_crypt":
		return Scheme{saltSize: 16, fromSeed: cryptSalt, hash: shaCrypt("5", sha256.New, 535_000)}, true
	case "sha512_crypt":
		return Scheme{saltSize: 16, fromSeed: cryptSalt, hash: shaCrypt("6", sha512.New, 656_000)}, true
	case "bcrypt":
		return Scheme{Ident: "2b", saltSize: 22, fromSeed: bcryptSalt, hash: blowfish}, true
	}
	return Scheme{}, false
}

// NewSalt returns a random salt of the scheme's full size.
func (scheme Scheme) NewSalt() string { return pyrandom.System().Text(saltLetters, scheme.saltSize) }

// Hash returns the hash as /etc/shadow holds it.
func (scheme Scheme) Hash(password string, s Settings) (string, error) {
	switch {
	case len(password) > maxPassword || strings.ContainsRune(password, 0):
		return "", fmt.Errorf("Could not hash the secret: it may have at most %d bytes, and no NUL", maxPassword)
	case len(s.Salt) > scheme.saltSize || s.SaltSize > scheme.saltSize || s.SaltSize < 0:
		return "", fmt.Errorf("Could not hash the secret: salt too large (at most %d characters)", scheme.saltSize)
	case strings.Trim(s.Salt, saltLetters) != "":
		return "", errors.New("Could not hash the secret: invalid characters in salt (use letters, digits, . and /)")
	case s.Salt == "":
		s.Salt = scheme.NewSalt()[:cmp.Or(s.SaltSize, scheme.saltSize)]
	case s.SaltIsSeed:
		var err error
		if s.Salt, err = scheme.fromSeed(s.Salt, scheme.saltSize); err != nil {
			return "", err
		}
	}
	s.Ident = cmp.Or(s.Ident, scheme.Ident)
	return scheme.hash([]byte(password), s)
}

// cryptSalt spells each three bytes as four letters, low bits first. Like libxcrypt, it drops a group that ends the seed.
func cryptSalt(seed string, size int) (string, error) {
	const letters = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	if len(seed) < 3 {
		return "", errors.New("Could not hash the secret: the salt needs at least 3 characters")
	}
	var salt []byte
	for ; len(seed) > 3 && len(salt) < size; seed = seed[3:] {
		bits := int(seed[0]) | int(seed[1])<<8 | int(seed[2])<<16
		salt = append(salt, letters[bits&63], letters[bits>>6&63], letters[bits>>12&63], letters[bits>>18])
	}
	return string(salt), nil
}

func bcryptSalt(seed string, size int) (string, error) {
	if len(seed) != size {
		return "", errBcryptSalt
	}
	return string(bcrypt.Base64Encode([]byte(seed[:16]))), nil
}

var errBcryptSalt = errors.New("Could not hash the secret: bcrypt needs a salt of exactly 22 characters")

func md5Crypt(password []byte, s Settings) (string, error) {
	if s.Rounds != 0 {
		return "", errors.New("md5_crypt has no setting for rounds")
	}
	return fmt.Sprintf("$1$%s$%s", s.Salt, crypt.KeyMD5Crypt(password, []byte(s.Salt))), nil
}

func shaCrypt(id string, digest func() hash.Hash, defaultRounds int) func([]byte, Settings) (string, error) {
	return func(password []byte, s Settings) (string, error) {
		rounds, header := cmp.Or(s.Rounds, defaultRounds), "$"+id+"$"
		if rounds < minRounds || rounds > maxRounds {
			return "", fmt.Errorf("Could not hash the secret: rounds must be from %d to %d", minRounds, maxRounds)
		} else if rounds != implicitRounds {
			header += fmt.Sprintf("rounds=%d$", rounds)
		}
		return fmt.Sprintf("%s%s$%s", header, s.Salt, crypt.KeySHACrypt(digest, password, []byte(s.Salt), rounds)), nil
	}
}

func blowfish(password []byte, s Settings) (string, error) {
	cost, ident := cmp.Or(s.Rounds, 12), strings.Trim(s.Ident, "$")
	if !slices.Contains([]string{"2a", "2b", "2y"}, ident) || cost < bcrypt.MinCost {
		return "", errors.New("Could not hash the secret: bcrypt takes the ident 2a, 2b or 2y, and 4 to 31 rounds")
	}
	salt, err := bcrypt.Base64Decode([]byte(s.Salt))
	if err != nil || len(salt) != 16 {
		return "", errBcryptSalt
	}
	hashed, err := bcrypt.GenerateFromPasswordSalt(password[:min(len(password), maxBcryptPassword)], salt, cost)
	if err != nil {
		return "", fmt.Errorf("Could not hash the secret: %w", err)
	}
	return "$" + ident + string(hashed[len("$2a"):]), nil
}
