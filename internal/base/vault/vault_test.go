package vault

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"muster/internal/base/value"
)

// Ansible wrote the files in testdata from these, with the salt "salty".
const password, plaintext = "pässword", "answer: 42\n"

func recorded(tb testing.TB, id string) []byte {
	data, err := os.ReadFile("testdata/" + id + ".vault")
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func TestWritesWhatAnsibleWrites(t *testing.T) {
	for _, id := range []string{DefaultID, "prod"} {
		if got, err := Encrypt([]byte(plaintext), Secret{ID: id, Password: password}, "salty"); err != nil || !bytes.Equal(got, recorded(t, id)) {
			t.Errorf("%s: got %s, %v", id, got, err)
		}
	}
}

func TestDecrypt(t *testing.T) {
	file, right := string(recorded(t, "prod")), []Secret{{ID: "prod", Password: "wrong"}, {ID: "other", Password: password}}
	for name, c := range map[string]struct {
		keyring    *Keyring
		data, want string
	}{
		"any label":  {&Keyring{secrets: right}, file, plaintext},
		"dos file":   {&Keyring{secrets: right}, bom + strings.TrimSpace(strings.ReplaceAll(file, "\n", "\r\n")), plaintext},
		"match":      {&Keyring{secrets: right, MatchID: true}, file, "Decryption failed"},
		"none":       {nil, file, "no vault secrets found"},
		"tampered":   {&Keyring{secrets: right}, file[:len(file)-5] + "3030\n", "Decryption failed"},
		"cut short":  {&Keyring{secrets: right}, file[:len(file)-2], "Odd-length string"},
		"plain text": {&Keyring{secrets: right}, plaintext, "not vault encrypted"},
	} {
		got, err := c.keyring.Decrypt([]byte(c.data))
		if err != nil {
			got = []byte(err.Error())
		}
		if !strings.Contains(string(got), c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestInlineValuesAreSecretAndAnnouncedOnce(t *testing.T) {
	var heard []string
	keyring := &Keyring{OnSecret: func(s string) { heard = append(heard, s) }}
	keyring.Add(Secret{ID: DefaultID, Password: password})
	for range 2 {
		if got, err := keyring.DecryptValue(value.Vaulted{Ciphertext: string(recorded(t, "prod"))}); err != nil || got.Marks != value.Secret {
			t.Errorf("got %v, %v", got, err)
		}
	}
	if !slices.Equal(heard, []string{password, plaintext}) {
		t.Errorf("heard %q", heard)
	}
}

func FuzzRoundTrip(f *testing.F) {
	f.Add([]byte{})
	f.Add([]byte("sixteen bytes.\x00\xff"))
	f.Add(recorded(f, "prod"))
	keyring := &Keyring{secrets: []Secret{{ID: "id", Password: password}}}
	f.Fuzz(func(t *testing.T, data []byte) {
		if IsEncrypted(data) {
			if got, err := keyring.Decrypt(data); err == nil && string(got) != plaintext {
				t.Fatalf("a forgery gave %q", got)
			}
			return
		}
		sealed, err := Encrypt(data, keyring.secrets[0], "")
		if got, openErr := keyring.Decrypt(sealed); err != nil || openErr != nil || !bytes.Equal(got, data) {
			t.Fatalf("got %q, %v, %v", got, err, openErr)
		}
	})
}
