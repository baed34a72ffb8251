package filter

import (
	"fmt"
	"io"
	"os"

	"muster/internal/base/value"
	"muster/internal/base/vault"
	"muster/internal/template/jinja"
)

const defaultVaultID = "filter_default"

func vaultSecret(id string, password value.Value) (vault.Secret, error) {
	s, ok := value.AsString(password)
	if !ok {
		return vault.Secret{}, typeError("Secret passed is required to be a string, instead we got <class '%s'>.", password)
	}
	return vault.Secret{ID: id, Password: s}, nil
}

func toVault(c *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var (
		password value.Value
		salt, id = "", defaultVaultID
		wrap     bool
	)
	if err := args.Bind("secret", &password, "salt?", &salt, "vault_id?", &id, "wrap_object?", &wrap, "vaultid?", &id); err != nil {
		return nil, err
	}
	secret, err := vaultSecret(id, password)
	if err != nil {
		return nil, err
	}
	plaintext, ok := value.AsString(in)
	if !ok {
		return nil, typeError("Can only vault strings, instead we got <class '%s'>.", in)
	}
	ciphertext, err := vault.Encrypt([]byte(plaintext), secret, salt)
	if err != nil {
		return nil, fmt.Errorf("Unable to encrypt: %w", err)
	} else if wrap {
		return value.Vaulted{Ciphertext: string(ciphertext), Pos: c.Pos}, nil
	}
	return value.String(string(ciphertext)), nil
}

func unvault(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var password value.Value
	id := defaultVaultID
	if err := args.Bind("secret", &password, "vault_id?", &id, "vaultid?", &id); err != nil {
		return nil, err
	}
	secret, err := vaultSecret(id, password)
	if err != nil {
		return nil, err
	}
	ciphertext, ok := value.AsString(in)
	if vaulted, wrapped := in.(value.Vaulted); wrapped {
		ciphertext = vaulted.Ciphertext
	} else if !ok {
		return nil, typeError("Vault should be in the form of a string, instead we got <class '%s'>.", in)
	} else if !vault.IsEncrypted([]byte(ciphertext)) {
		return in, nil
	}
	var keyring vault.Keyring
	keyring.Add(secret)
	plaintext, err := keyring.Decrypt([]byte(ciphertext))
	if err != nil {
		return nil, fmt.Errorf("Unable to decrypt: %w", err)
	}
	return value.String(string(plaintext)).Marked(value.Secret), nil
}

func vaultEncrypted(_ *jinja.Call, in value.Value, args jinja.Args) (bool, error) {
	_, vaulted := in.(value.Vaulted)
	return vaulted, args.Bind()
}

func vaultedFile(_ *jinja.Call, in value.Value, args jinja.Args) (bool, error) {
	const headerSize = 64
	path, err := text(in, args)
	if err != nil {
		return false, err
	}
	file, err := os.Open(path)
	if err != nil {
		return false, fmt.Errorf("Cannot test if the file '%s' is a vault: %w", path, err)
	}
	defer file.Close()
	header, err := io.ReadAll(io.LimitReader(file, headerSize))
	return vault.IsEncrypted(header), err
}
