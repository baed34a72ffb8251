// Package signature makes and checks the signatures of bundles, which are those of `ssh-keygen -Y sign`.
package signature

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"muster/internal/base/diag"
	"muster/internal/base/textfile"
)

// namespace keeps a signature that the key made for another purpose, such as a git commit, from counting.
const namespace = "muster-bundle"

// Trust is the keys of which one has to have signed. The zero value asks for no signature.
type Trust struct {
	path string
	keys []string
}

// ReadTrust reads a file with a public key on each line. The path "" gives the zero value.
func ReadTrust(path string) (Trust, error) {
	if path == "" {
		return Trust{}, nil
	}
	const help = "Give the signer's public key, such as id_ed25519.pub, or a file with several such lines."
	text, err := readKeyFile(path)
	if err != nil {
		return Trust{}, diag.Errorf(diag.Pos{}, "Cannot read the trusted key: %w", err).WithHelp(help)
	}
	t := Trust{path: path}
	for i, line := range strings.Split(strings.TrimPrefix(string(text), textfile.BOM), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		// What stands before a key limits it, and to pass over that would trust it further than was meant.
		key, _, options, _, err := ssh.ParseAuthorizedKey([]byte(line))
		if err != nil || len(options) > 0 {
			return Trust{}, diag.Errorf(diag.Pos{}, "Line %d of %s is not a plain public key of OpenSSH.", i+1, path).WithHelp(help)
		}
		t.keys = append(t.keys, ssh.FingerprintSHA256(key))
	}
	if t.keys == nil {
		return Trust{}, diag.Errorf(diag.Pos{}, "%s has no key.", path).WithHelp(help)
	}
	return t, nil
}

// Verdict is what a signature that was not refused says.
type Verdict struct {
	// Key is the fingerprint of the key that signed, or "" if none did.
	Key string
	// Trusted is false if no key was asked for. Anyone could have made such a signature.
	Trusted bool
}

// Check refuses a signature that is not of the message, and if there are keys to trust, one that is foreign or nil.
func (t Trust) Check(message, armored []byte) (Verdict, error) {
	if armored == nil && t.keys == nil {
		return Verdict{}, nil
	} else if armored == nil {
		return Verdict{}, diag.Errorf(diag.Pos{}, "it is not signed, and has to be by a key in %s", t.path).
			WithHelp("Whoever made it signs it with `muster bundle sign`.")
	}
	const help = "Do not use it; get it again from whoever signed it."
	signed, err := sshsig.Unarmor(armored)
	if err != nil {
		return Verdict{}, diag.Errorf(diag.Pos{}, "its signature cannot be read: %w", err).WithHelp(help)
	}
	err = sshsig.Verify(bytes.NewReader(message), signed, signed.PublicKey, signed.HashAlgorithm, namespace)
	if errors.Is(err, sshsig.ErrNamespaceMismatch) {
		return Verdict{}, diag.Errorf(diag.Pos{}, "its signature was made for %q, and not for %q", signed.Namespace, namespace).WithHelp(help)
	} else if err != nil {
		return Verdict{}, diag.Errorf(diag.Pos{}, "its signature is bad: it was changed after it was signed").WithHelp(help)
	}
	key := ssh.FingerprintSHA256(signed.PublicKey)
	if t.keys != nil && !slices.Contains(t.keys, key) {
		return Verdict{}, diag.Errorf(diag.Pos{}, "it is signed by the key %s, which is not in %s", key, t.path).
			WithHelp("`ssh-keygen -lf %s` shows the keys that are trusted.", t.path)
	}
	return Verdict{key, t.keys != nil}, nil
}

func readKeyFile(path string) ([]byte, error) {
	const limit = 1 << 20
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, limit+1))
	if len(text) > limit {
		return nil, fmt.Errorf("%s is too large for a key", path)
	}
	return text, err
}
