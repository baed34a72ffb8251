package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/base/diag"
	"muster/internal/base/textfile"
	"muster/internal/base/vault"
)

// vaultFlags say where vault passwords come from.
type vaultFlags struct {
	ids, passwordFiles []string
	ask                bool
}

func (f *vaultFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVar(&f.ids, "vault-id", nil, "vault password as `[LABEL@]SOURCE`: a file, a script or \"prompt\"; may be repeated")
	flags.StringArrayVar(&f.passwordFiles, "vault-password-file", nil, "`file` or script that gives a vault password; may be repeated")
	alias(flags, "vault-password-file", "vault-pass-file")
	flags.BoolVarP(&f.ask, "ask-vault-password", "J", false, "ask for the vault password")
	alias(flags, "ask-vault-password", "ask-vault-pass")
	command.MarkFlagsMutuallyExclusive("ask-vault-password", "vault-password-file")
}

// The sources of a vault id that are not files.
const (
	labelledPrompt = "prompt"
	plainPrompt    = "prompt_ask_vault_pass"
)

// vaultIDs lists every source of passwords as [LABEL@]SOURCE, in the order they are tried.
func (w *workspace) vaultIDs(f *vaultFlags) []string {
	ids := slices.Concat(w.config.VaultIdentityList, f.ids)
	for _, file := range append(slices.Clone(f.passwordFiles), w.config.VaultPasswordFile) {
		if file != "" {
			ids = append(ids, w.config.VaultIdentity+"@"+file)
		}
	}
	if f.ask || w.config.AskVaultPass {
		ids = append(ids, "@"+plainPrompt)
	}
	return ids
}

// openKeyring skips a file that gives no password, with a warning, unless none does. A fresh password is asked for twice.
func (w *workspace) openKeyring(ctx context.Context, ids []string, fresh bool) (*vault.Keyring, error) {
	keyring := &vault.Keyring{MatchID: w.config.VaultIDMatch, OnSecret: w.bus.AddSecret}
	var skipped error
	for _, id := range ids {
		label, source, labelled := strings.Cut(id, "@")
		if !labelled {
			label, source = "", id
		}
		var err error
		secret := vault.Secret{ID: cmp.Or(label, w.config.VaultIdentity)}
		if source == labelledPrompt || source == plainPrompt {
			if secret.Password, err = w.askVaultPassword(ctx, secret.ID, source, fresh); err != nil {
				return nil, err
			}
		} else if secret.Password, secret.WithBOM, err = w.readVaultPassword(ctx, keyring, label, absolute(source)); err != nil {
			if errors.As(err, new(textfile.EncodingError)) {
				return nil, diag.Errorf(diag.PosOf(err), "%v", err).
					WithHelp("Save the file as UTF-8. If a vault was encrypted with it as it is, first give that a new password with `ansible-vault rekey`.")
			}
			if skipped = err; len(ids) > 1 {
				w.bus.Warn(skippedPassword(secret.ID, err))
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

func (w *workspace) askVaultPassword(ctx context.Context, label, source string, fresh bool) (string, error) {
	questions := []string{"Vault password"}
	if fresh {
		questions = []string{"New Vault password", "Confirm New Vault password"}
	}
	var password string
	for _, question := range questions {
		if source == labelledPrompt {
			question = question[:1] + strings.ToLower(question[1:]) + " (" + label + ")"
		}
		answer, err := w.prompt(ctx, question+": ", true)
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
func (w *workspace) readVaultPassword(ctx context.Context, earlier *vault.Keyring, label, path string) (password, withBOM string, err error) {
	if _, err := os.Stat(path); err != nil {
		return "", "", noPasswordFile(path)
	}
	var scriptArgs []string
	if label != "" && strings.HasSuffix(strings.TrimSuffix(path, filepath.Ext(path)), "-client") {
		scriptArgs = []string{"--vault-id", label}
	}
	text, err := w.readPasswordFile(ctx, path, scriptArgs...)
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
