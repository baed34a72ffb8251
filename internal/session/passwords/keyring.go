package passwords

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/textfile"
	"muster/internal/base/vault"
)

// VaultSources say where vault passwords come from, beside the settings.
type VaultSources struct {
	// IDs are [LABEL@]SOURCE, where the source is a file, a script or "prompt".
	IDs, Files []string
	Ask        bool
}

// The sources of a vault id that are not files.
const (
	labelledPrompt = "prompt"
	// PlainPrompt asks without naming the label.
	PlainPrompt = "prompt_ask_vault_pass"
)

// VaultIDs lists every source of passwords as [LABEL@]SOURCE, in the order they are tried.
func (r Reader) VaultIDs(from VaultSources) []string {
	ids := slices.Concat(r.Config.VaultIdentityList, from.IDs)
	for _, file := range append(slices.Clone(from.Files), r.Config.VaultPasswordFile) {
		if file != "" {
			ids = append(ids, r.Config.VaultIdentity+"@"+file)
		}
	}
	if from.Ask || r.Config.AskVaultPass {
		ids = append(ids, "@"+PlainPrompt)
	}
	return ids
}

// EmptyKeyring returns a keyring whose passwords the console will mask.
func (r Reader) EmptyKeyring() *vault.Keyring {
	return &vault.Keyring{MatchID: r.Config.VaultIDMatch, OnSecret: r.Console.Bus.AddSecret}
}

// Keyring reads the passwords of some vault ids.
// It skips a file that gives no password, with a warning, unless none does. A fresh password is asked for twice.
func (r Reader) Keyring(ctx context.Context, ids []string, fresh bool) (*vault.Keyring, error) {
	keyring := r.EmptyKeyring()
	var skipped error
	for _, id := range ids {
		label, source, labelled := strings.Cut(id, "@")
		if !labelled {
			label, source = "", id
		}
		var err error
		secret := vault.Secret{ID: cmp.Or(label, r.Config.VaultIdentity)}
		if source == labelledPrompt || source == PlainPrompt {
			if secret.Password, err = r.askVaultPassword(ctx, secret.ID, source, fresh); err != nil {
				return nil, err
			}
		} else if secret.Password, secret.WithBOM, err = r.readVaultPassword(ctx, keyring, label, r.Config.Absolute(source)); err != nil {
			if errors.As(err, new(textfile.EncodingError)) {
				return nil, diag.Errorf(diag.PosOf(err), "%v", err).
					WithHelp("Save the file as UTF-8. If a vault was encrypted with it as it is, first give that a new password with `ansible-vault rekey`.")
			}
			if skipped = err; len(ids) > 1 {
				r.Console.Bus.Warn(skippedPassword(secret.ID, err))
			}
			continue
		}
		keyring.Add(secret)
	}
	if len(keyring.Secrets()) == 0 {
		return keyring, skipped
	}
	return keyring, ctx.Err()
}

func skippedPassword(label string, err error) diag.Warning {
	stage := "in vault password file loading"
	if _, absent := errors.AsType[noPasswordFile](err); absent {
		stage = "getting vault password file"
	}
	return diag.Warning{Msg: fmt.Sprintf("Error %s (%s): %v", stage, label, err)}
}

type noPasswordFile string

func (path noPasswordFile) Error() string {
	return "The vault password file " + string(path) + " was not found"
}

func (r Reader) askVaultPassword(ctx context.Context, label, source string, fresh bool) (string, error) {
	questions := []string{"Vault password"}
	if fresh {
		questions = []string{"New Vault password", "Confirm New Vault password"}
	}
	var password string
	for _, question := range questions {
		if source == labelledPrompt {
			question = question[:1] + strings.ToLower(question[1:]) + " (" + label + ")"
		}
		answer, err := r.Console.Prompt(ctx, question+": ", true)
		switch answer = strings.Trim(answer, asciiSpace); {
		case err != nil:
			return "", err
		case answer == "":
			return "", errors.New("Invalid vault password was provided: it is empty")
		case password != "" && answer != password:
			return "", errors.New("Passwords do not match")
		}
		password = answer
	}
	return password, nil
}

// readVaultPassword tells a script named *-client the label, and decrypts a password file with the passwords before it.
func (r Reader) readVaultPassword(ctx context.Context, earlier *vault.Keyring, label, path string) (password, withBOM string, err error) {
	if _, err := os.Stat(path); err != nil {
		return "", "", noPasswordFile(path)
	}
	var scriptArgs []string
	if label != "" && strings.HasSuffix(strings.TrimSuffix(path, filepath.Ext(path)), "-client") {
		scriptArgs = []string{"--vault-id", label}
	}
	text, err := r.readPasswordFile(ctx, path, scriptArgs...)
	if err == nil && vault.IsEncrypted([]byte(text)) {
		var plaintext []byte
		plaintext, err = earlier.Decrypt([]byte(text))
		text = strings.Trim(string(plaintext), "\r\n")
	}
	if err != nil {
		return "", "", err
	}
	if strings.HasPrefix(text, textfile.BOM) {
		withBOM = text
	}
	if password, err = passwordIn(path, text); err == nil && password == "" {
		err = fmt.Errorf("Invalid vault password was provided from file (%s): it is empty", path)
	}
	return password, withBOM, err
}
