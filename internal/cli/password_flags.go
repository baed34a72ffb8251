package cli

import (
	"github.com/spf13/cobra"

	"muster/internal/session/passwords"
)

func registerPasswords(command *cobra.Command, from *passwords.Sources) {
	flags := command.Flags()
	flags.BoolVarP(&from.AskLogin, "ask-pass", "k", false, "ask for the connection password")
	flags.StringVar(&from.LoginFile, "connection-password-file", "", "`file` or script that gives the connection password")
	alias(flags, "connection-password-file", "conn-pass-file")
	flags.BoolVarP(&from.AskBecome, "ask-become-pass", "K", false, "ask for the become password")
	flags.StringVar(&from.BecomeFile, "become-password-file", "", "`file` or script that gives the become password")
	alias(flags, "become-password-file", "become-pass-file")
	command.MarkFlagsMutuallyExclusive("ask-pass", "connection-password-file")
	command.MarkFlagsMutuallyExclusive("ask-become-pass", "become-password-file")
}

func registerVaultPasswords(command *cobra.Command, from *passwords.VaultSources) {
	flags := command.Flags()
	flags.StringArrayVar(&from.IDs, "vault-id", nil, "vault password as `[LABEL@]SOURCE`: a file, a script or \"prompt\"; may be repeated")
	flags.StringArrayVar(&from.Files, "vault-password-file", nil, "`file` or script that gives a vault password; may be repeated")
	alias(flags, "vault-password-file", "vault-pass-file")
	flags.BoolVarP(&from.Ask, "ask-vault-password", "J", false, "ask for the vault password")
	alias(flags, "ask-vault-password", "ask-vault-pass")
	command.MarkFlagsMutuallyExclusive("ask-vault-password", "vault-password-file")
}
