package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/base/vault"
	"muster/internal/session"
	"muster/internal/session/console"
	"muster/internal/session/passwords"
)

// vaultRun is one use of `muster vault`, with the flags of all its commands.
type vaultRun struct {
	*app
	session *session.Session
	keyring *vault.Keyring

	common    sessionFlags
	output    string
	encryptID string

	skipTTYCheck           bool
	newID, newPasswordFile string
	strings                stringFlags
}

func (a *app) vaultCommand() *cobra.Command {
	v := &vaultRun{app: a}
	group := &cobra.Command{
		Use:   "vault",
		Short: "Encrypt and decrypt files and values",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return usageError(command, errors.New("a command is required, such as encrypt or view"))
		},
	}
	group.PersistentFlags().CountVarP(&v.common.Verbosity, "verbose", "v", "name each file that is written")
	add := func(use, short string, args cobra.PositionalArgs, run func(context.Context, []string) error, flags ...func(*pflag.FlagSet)) *cobra.Command {
		command := &cobra.Command{Use: use, Short: short, Args: args, RunE: func(command *cobra.Command, args []string) error {
			return a.withSession(command.Context(), &v.common, func(s *session.Session) error {
				v.session = s
				s.IntroduceCommand()
				return run(command.Context(), args)
			})
		}}
		registerVaultPasswords(command, &v.common.Vault)
		for _, register := range flags {
			register(command.Flags())
		}
		group.AddCommand(command)
		return command
	}
	files := needs("FILE", cobra.MinimumNArgs(1))
	add("create FILE", "Write a new encrypted file in an editor", needs("FILE", cobra.ExactArgs(1)), v.create, v.idFlag, v.createFlags)
	add("edit FILE...", "Change encrypted files in an editor", files, v.edit, v.idFlag)
	add("view FILE...", "Show encrypted files", files, v.view)
	add("encrypt [FILE...]", "Encrypt files, or standard input", nil, v.encrypt, v.idFlag, v.outputFlag)
	add("decrypt [FILE...]", "Decrypt files, or standard input", nil, v.decrypt, v.outputFlag)
	add("encrypt_string [TEXT...]", "Encrypt values to paste into YAML", nil, v.encryptStrings, v.idFlag, v.outputFlag, v.strings.register)
	add("rekey FILE...", "Change the password of encrypted files", files, v.rekey, v.idFlag, v.rekeyFlags).
		MarkFlagsMutuallyExclusive("new-vault-id", "new-vault-password-file")
	return group
}

func (v *vaultRun) idFlag(flags *pflag.FlagSet) {
	flags.StringVar(&v.encryptID, "encrypt-vault-id", "", "`label` of the password to encrypt with, when there are several")
}

func (v *vaultRun) outputFlag(flags *pflag.FlagSet) {
	flags.StringVar(&v.output, "output", "", "write to this `file`; - is standard output")
}

func (v *vaultRun) createFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&v.skipTTYCheck, "skip-tty-check", false, "open the editor even without a terminal")
}

func (v *vaultRun) rekeyFlags(flags *pflag.FlagSet) {
	flags.StringVar(&v.newID, "new-vault-id", "", "the new password, as `[LABEL@]SOURCE`")
	flags.StringVar(&v.newPasswordFile, "new-vault-password-file", "", "`file` or script that gives the new password")
}

// openOrAsk asks for a password when no source is given.
func (v *vaultRun) openOrAsk(ctx context.Context, ids []string, fresh bool) (*vault.Keyring, error) {
	for _, id := range ids {
		if label, _, labelled := strings.Cut(id, "@"); labelled && strings.Contains(label, ";") {
			return nil, session.BadOptions("'%s' is not a valid vault id. The character ';' is not allowed in vault ids", label)
		}
	}
	if len(ids) == 0 {
		ids = []string{passwords.PlainPrompt}
	}
	return v.session.PasswordReader().Keyring(ctx, ids, fresh)
}

func (v *vaultRun) unlock(ctx context.Context) (err error) {
	v.keyring, err = v.openOrAsk(ctx, v.session.PasswordReader().VaultIDs(v.common.Vault), false)
	return err
}

// encryptionSecret returns the one password to encrypt with.
func (v *vaultRun) encryptionSecret(ctx context.Context, ids []string) (vault.Secret, error) {
	keyring, err := v.openOrAsk(ctx, ids, true)
	if err != nil {
		return vault.Secret{}, err
	}
	return chooseSecret(keyring.Secrets(), cmp.Or(v.encryptID, v.session.Config.VaultEncryptIdentity))
}

func chooseSecret(secrets []vault.Secret, wanted string) (vault.Secret, error) {
	var labels []string
	for _, secret := range secrets {
		labels = append(labels, secret.ID)
	}
	switch i := slices.Index(labels, wanted); {
	case i >= 0:
		return secrets[i], nil
	case wanted != "":
		return vault.Secret{}, fmt.Errorf("Did not find a match for --encrypt-vault-id=%s in the known vault-ids %s", wanted, value.Repr(value.Strings(labels)))
	case len(secrets) > 1:
		return vault.Secret{}, session.BadOptions("The vault-ids %s are available to encrypt. Specify the vault-id to encrypt with --encrypt-vault-id", strings.Join(labels, ","))
	}
	return secrets[0], nil
}

func (v *vaultRun) sealer(secret vault.Secret) func([]byte) ([]byte, error) {
	if secret.WithBOM != "" {
		v.Bus.Warn(diag.Warning{
			Msg:  "The password file starts with a byte order mark. Muster encrypts without it, but Ansible takes it as part of the password.",
			Help: "For Ansible to open this vault, save the password file without the mark.",
		})
	}
	return func(plaintext []byte) ([]byte, error) {
		return vault.Encrypt(plaintext, secret, v.session.Config.VaultEncryptSalt)
	}
}

func (v *vaultRun) newSealer(ctx context.Context) (func([]byte) ([]byte, error), error) {
	secret, err := v.encryptionSecret(ctx, v.session.PasswordReader().VaultIDs(v.common.Vault))
	return v.sealer(secret), err
}

func (v *vaultRun) encrypt(ctx context.Context, paths []string) error {
	seal, err := v.newSealer(ctx)
	if err != nil {
		return err
	}
	return v.succeeded("Encryption", v.convert(ctx, paths, seal, private))
}

func (v *vaultRun) decrypt(ctx context.Context, paths []string) error {
	if err := v.unlock(ctx); err != nil {
		return err
	}
	return v.succeeded("Decryption", v.convert(ctx, paths, v.keyring.Decrypt, private))
}

func (v *vaultRun) succeeded(what string, err error) error {
	if err == nil && console.IsTerminal(v.Stdout) {
		v.Note(what + " successful")
	}
	return err
}

func (v *vaultRun) rekey(ctx context.Context, paths []string) error {
	if err := v.unlock(ctx); err != nil {
		return err
	}
	var ids []string
	if v.newID != "" {
		ids = []string{v.newID}
	} else if v.newPasswordFile != "" {
		ids = []string{v.session.Config.VaultIdentity + "@" + v.newPasswordFile}
	}
	if v.encryptID != "" || v.session.Config.VaultEncryptIdentity != "" {
		ids = append(ids, v.session.Config.VaultIdentityList...)
	}
	secret, err := v.encryptionSecret(ctx, ids)
	if err != nil {
		return err
	}
	err = v.convert(ctx, paths, func(data []byte) ([]byte, error) {
		plaintext, err := v.keyring.Decrypt(data)
		if err != nil {
			return nil, err
		}
		return v.sealer(secret)(plaintext)
	}, asBefore)
	if err == nil {
		v.Note("Rekey successful")
	}
	return err
}
