package journal

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/folder"
	"muster/internal/base/keyfile"
)

// Keys are what a journal's key may come from. The first that is there is used, and after them the kernel's keyring.
type Keys struct {
	VaultPasswords []string
	// Supplied is the content of the user's key file.
	Supplied string
	// RuntimeDir is the folder that the system empties when the user's last session ends.
	RuntimeDir string
}

// keySource is how a journal's header names one of the Keys.
type keySource string

const (
	fromVault   keySource = "vault"
	fromUser    keySource = "supplied"
	fromRuntime keySource = "runtime"
	fromKeyring keySource = "keyring"
)

const (
	keySize = 32
	// rounds are those of Ansible Vault, whose own files allow guesses at the same password.
	rounds = 10_000
	// mostPasswords bounds the search for those of a first run among the more that a later one was given.
	mostPasswords = 10
)

// errNoKey is why a run has no journal.
var errNoKey = errors.New("there is no vault password, runtime folder or keyring for the key of its journal")

// choose returns the secret for a new journal, and notes in the header where that is from.
func (k Keys) choose(h *header, journals string) (string, error) {
	if passwords := k.passwords(); len(passwords) > 0 {
		// Any of them may have opened a value that the journal will hold, so it takes all.
		h.Key, h.Passwords = fromVault, len(passwords)
		return strings.Join(passwords, "\x00"), nil
	}
	if k.Supplied != "" {
		h.Key = fromUser
		return k.Supplied, nil
	}
	if k.RuntimeDir != "" && !within(journals, k.RuntimeDir) && !within(k.RuntimeDir, filepath.Dir(journals)) {
		if key, err := runtimeKey(k.RuntimeDir); err == nil {
			h.Key = fromRuntime
			return key, nil
		}
	}
	if key, err := keyringKey(); err == nil {
		h.Key = fromKeyring
		return key, nil
	}
	return "", errNoKey
}

// candidates returns the secrets that may open a journal, and what to do if none does.
func (k Keys) candidates(h header) (secrets []string, help string) {
	const gone = "Its key was in the %s, which a restart or the user's last logout empties. Run the playbook from its start."
	switch h.Key {
	case fromVault:
		passwords := k.passwords()
		if len(passwords) == h.Passwords || len(passwords) <= mostPasswords {
			secrets = choices(passwords, h.Passwords)
		}
		return secrets, "Give the vault passwords that the run had."
	case fromUser:
		return []string{k.Supplied}, "Set MUSTER_JOURNAL_KEY_FILE to the file that the run had."
	case fromRuntime:
		key, _ := runtimeKey(k.RuntimeDir) // without it, the empty key does not fit
		return []string{key}, fmt.Sprintf(gone, "runtime folder, XDG_RUNTIME_DIR")
	}
	key, _ := keyringKey()
	return []string{key}, fmt.Sprintf(gone, "user's keyring")
}

func (k Keys) passwords() []string {
	return slices.Compact(slices.Sorted(slices.Values(k.VaultPasswords)))
}

// choices joins the passwords in each way of taking n.
func choices(passwords []string, n int) (joined []string) {
	for i := 0; n > 0 && i+n <= len(passwords); i++ {
		if n == 1 {
			joined = append(joined, passwords[i])
		}
		for _, rest := range choices(passwords[i+1:], n-1) {
			joined = append(joined, passwords[i]+"\x00"+rest)
		}
	}
	return joined
}

func within(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

func freshKey() []byte {
	key := make([]byte, keySize)
	rand.Read(key)
	return key
}

// runtimeKey passes over another user's folder, which sudo may leave in the environment.
func runtimeKey(dir string) (string, error) {
	if info, err := os.Stat(dir); err != nil || !folder.Mine(info) || info.Mode().Perm()&0o022 != 0 {
		return "", errNoKey
	}
	own, err := folder.Open(filepath.Join(dir, "muster"), folder.Options{})
	if err != nil {
		return "", err
	}
	defer own.Close()
	key, err := keyfile.Load(own, "journal.key", freshKey())
	return string(key), err
}

// newCipher gives each journal a key of its own. A secret that a person chose is stretched.
func newCipher(secret string, h header) (_ cipher.AEAD, err error) {
	var key []byte
	if h.Key == fromVault || h.Key == fromUser {
		key, err = pbkdf2.Key(sha256.New, secret, h.Salt, rounds, keySize)
	} else {
		key, err = hkdf.Key(sha256.New, []byte(secret), h.Salt, "muster journal", keySize)
	}
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
