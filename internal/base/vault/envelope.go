// Package vault reads and writes Ansible Vault's formats 1.1 and 1.2.
package vault

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Magic starts everything that is encrypted.
const Magic = "$ANSIBLE_VAULT"

// DefaultID is the label of a password that was given none. It is not written into headers.
const DefaultID = "default"

const (
	keySize    = 32
	iterations = 10000
	lineWidth  = 80
	bom        = "\ufeff"
)

// IsEncrypted reports whether data, or the start of it, is in a vault format.
func IsEncrypted(data []byte) bool {
	return bytes.HasPrefix(bytes.TrimPrefix(data, []byte(bom)), []byte(Magic))
}

type envelope struct {
	id                    string
	salt, mac, ciphertext []byte
}

func parseEnvelope(data []byte) (*envelope, error) {
	if !IsEncrypted(data) {
		return nil, errors.New("Input is not vault encrypted data.")
	}
	header, body, _ := strings.Cut(strings.Replace(string(data), "\r", "\n", 1), "\n")
	fields := strings.Split(strings.TrimSpace(header), ";")
	if len(fields) < 3 {
		return nil, errors.New("Vault envelope format error: the first line must hold a version and a cipher")
	}
	if name := strings.TrimSpace(fields[2]); name != "AES256" {
		return nil, fmt.Errorf("Vault envelope format error: the cipher %.20q is not supported", name)
	}
	e := &envelope{id: DefaultID}
	if len(fields) > 3 {
		e.id = strings.TrimSpace(fields[3])
	}
	inner, err := unhex(strings.Join(strings.Fields(body), ""))
	if err != nil {
		return nil, err
	}
	parts := strings.SplitN(string(inner), "\n", 3)
	if len(parts) < 3 {
		return nil, errors.New("Vault vaulttext format error: the data is cut short")
	}
	for i, part := range []*[]byte{&e.salt, &e.mac, &e.ciphertext} {
		if *part, err = unhex(parts[i]); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func unhex(text string) ([]byte, error) {
	if len(text)%2 != 0 {
		return nil, errors.New("Vault format unhexlify error: Odd-length string")
	}
	data, err := hex.DecodeString(text)
	if err != nil {
		return nil, errors.New("Vault format unhexlify error: Non-hexadecimal digit found")
	}
	return data, nil
}

func (e *envelope) bytes() []byte {
	out := []byte(Magic + ";1.1;AES256\n")
	if e.id != "" && e.id != DefaultID {
		out = []byte(Magic + ";1.2;AES256;" + e.id + "\n")
	}
	body := hex.AppendEncode(nil, fmt.Appendf(nil, "%x\n%x\n%x", e.salt, e.mac, e.ciphertext))
	for line := range slices.Chunk(body, lineWidth) {
		out = append(append(out, line...), '\n')
	}
	return out
}

// keys derives the cipher, and the signature of a ciphertext.
func keys(password string, salt []byte) (stream cipher.Stream, sign func([]byte) []byte, err error) {
	derived, err := pbkdf2.Key(sha256.New, password, salt, iterations, 2*keySize+aes.BlockSize)
	if err != nil {
		return nil, nil, err
	}
	block, err := aes.NewCipher(derived[:keySize])
	if err != nil {
		return nil, nil, err
	}
	return cipher.NewCTR(block, derived[2*keySize:]), func(ciphertext []byte) []byte {
		mac := hmac.New(sha256.New, derived[keySize:2*keySize])
		mac.Write(ciphertext)
		return mac.Sum(nil)
	}, nil
}

var errWrongPassword = errors.New("wrong password")

func (e *envelope) open(password string) ([]byte, error) {
	stream, sign, err := keys(password, e.salt)
	if err != nil {
		return nil, err
	}
	if !hmac.Equal(sign(e.ciphertext), e.mac) {
		return nil, errWrongPassword
	}
	padded := make([]byte, len(e.ciphertext))
	stream.XORKeyStream(padded, e.ciphertext)
	if len(padded) == 0 || int(padded[len(padded)-1]) > len(padded) {
		return nil, errors.New("Vault vaulttext format error: the padding is wrong")
	}
	return padded[:len(padded)-int(padded[len(padded)-1])], nil
}

// Encrypt returns the text of a vault file. An empty salt is replaced by a random one.
func Encrypt(plaintext []byte, secret Secret, salt string) ([]byte, error) {
	if IsEncrypted(plaintext) {
		return nil, errors.New("input is already encrypted")
	}
	if strings.ContainsAny(secret.ID, ";\r\n") {
		return nil, fmt.Errorf("%q is not a valid vault id: it holds a semicolon or a line break", secret.ID)
	}
	e := envelope{id: secret.ID, salt: []byte(salt)}
	if salt == "" {
		e.salt = make([]byte, keySize)
		rand.Read(e.salt)
	}
	stream, sign, err := keys(secret.Password, e.salt)
	if err != nil {
		return nil, err
	}
	padding := aes.BlockSize - len(plaintext)%aes.BlockSize
	e.ciphertext = slices.Concat(plaintext, bytes.Repeat([]byte{byte(padding)}, padding))
	stream.XORKeyStream(e.ciphertext, e.ciphertext)
	e.mac = sign(e.ciphertext)
	return e.bytes(), nil
}
