package vault

import (
	"errors"
	"sync"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// Secret is a password with its label.
type Secret struct {
	ID, Password string
	// WithBOM is what Ansible takes for the password when its file starts with a byte order mark. It only decrypts.
	WithBOM string
}

// Spellings returns the passwords to try.
func (s Secret) Spellings() []string {
	if s.WithBOM == "" {
		return []string{s.Password}
	}
	return []string{s.Password, s.WithBOM}
}

// Keyring holds the passwords of a run. Once they are added it is safe for concurrent use. A nil Keyring has none.
type Keyring struct {
	// MatchID tries only the passwords whose label is the one in the header.
	MatchID bool
	// OnSecret hears every password and every decrypted inline value, so that they can be masked.
	OnSecret func(string)

	secrets []Secret
	inline  sync.Map // ciphertext -> func() (string, error); deriving a key takes milliseconds
	opened  sync.Map // ciphertext -> plaintext
}

// Add appends a password.
func (k *Keyring) Add(secret Secret) {
	k.secrets = append(k.secrets, secret)
	k.announce(secret.Password)
}

func (k *Keyring) announce(secret string) {
	if k.OnSecret != nil {
		k.OnSecret(secret)
	}
}

// Secrets returns the passwords in the order they were added.
func (k *Keyring) Secrets() []Secret {
	if k == nil {
		return nil
	}
	return k.secrets
}

// Decrypt returns the plaintext of a vault file.
func (k *Keyring) Decrypt(data []byte) ([]byte, error) {
	plaintext, _, err := k.Open(data)
	return plaintext, err
}

// Open is Decrypt that also returns the password that fitted, under the label in the header.
func (k *Keyring) Open(data []byte) ([]byte, Secret, error) {
	plaintext, secret, err := k.open(data)
	if err != nil {
		err = &DecryptError{err}
	}
	return plaintext, secret, err
}

// DecryptError is any failure to decrypt.
type DecryptError struct{ error }

func (e *DecryptError) Unwrap() error { return e.error }

func (k *Keyring) open(data []byte) ([]byte, Secret, error) {
	e, err := parseEnvelope(data)
	if err != nil {
		return nil, Secret{}, err
	}
	if len(k.Secrets()) == 0 {
		return nil, Secret{}, diag.Errorf(diag.Pos{}, "Attempting to decrypt but no vault secrets found.").
			WithHelp("Pass --vault-id, --vault-password-file or --ask-vault-pass.")
	}
	for _, labelled := range []bool{true, false} {
		for _, secret := range k.secrets {
			if (secret.ID == e.id) != labelled || k.MatchID && !labelled {
				continue
			}
			for _, password := range secret.Spellings() {
				if plaintext, err := e.open(password); !errors.Is(err, errWrongPassword) {
					return plaintext, Secret{ID: e.id, Password: password}, err
				}
			}
		}
	}
	return nil, Secret{}, diag.Errorf(diag.Pos{}, "Decryption failed (no vault secrets were found that could decrypt).").
		WithHelp("Check the password for the vault id %q.", e.id)
}

// DecryptValue returns the text of a `!vault` value, which is secret and is never evaluated as a template.
func (k *Keyring) DecryptValue(v value.Vaulted) (value.Str, error) {
	if k == nil {
		k = &Keyring{}
	}
	once, _ := k.inline.LoadOrStore(v.Ciphertext, sync.OnceValues(func() (string, error) {
		plaintext, err := k.Decrypt([]byte(v.Ciphertext))
		if err == nil {
			k.announce(string(plaintext))
			k.opened.Store(v.Ciphertext, string(plaintext))
		}
		return string(plaintext), err
	}))
	text, err := once.(func() (string, error))()
	return value.Decrypted(text, v), diag.At(v.Pos, err)
}

// OpenedValue is DecryptValue for a value that has been decrypted before. It fails for any other.
func (k *Keyring) OpenedValue(v value.Vaulted) (value.Str, error) {
	if text, ok := k.opened.Load(v.Ciphertext); ok {
		return value.Decrypted(text.(string), v), nil
	}
	return value.Str{}, diag.Errorf(v.Pos, "the value has not been decrypted")
}
