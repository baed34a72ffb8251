package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/artifact/bundle"
	"muster/internal/artifact/signature"
	"muster/internal/project/config"
	"muster/internal/record/report"
	"muster/internal/session"
	"muster/internal/session/passwords"
)

// givenPath is a flag that refuses "", since a script's unset variable must not turn a signature off.
type givenPath string

func (p *givenPath) String() string { return string(*p) }
func (p *givenPath) Type() string   { return "string" }

func (p *givenPath) Set(path string) error {
	if path == "" {
		return errors.New("it must name a file")
	}
	*p = givenPath(path)
	return nil
}

// paths is a flag that may be repeated, and for which "" adds nothing.
type paths []string

func (p *paths) String() string { return strings.Join(*p, ",") }
func (p *paths) Type() string   { return "stringArray" }

// GetSlice is what pflag's own lists have.
func (p *paths) GetSlice() []string { return *p }

func (p *paths) Set(path string) error {
	if path != "" {
		*p = append(*p, path)
	}
	return nil
}

func registerTrustedKey(command *cobra.Command, path *string) {
	command.Flags().Var((*givenPath)(path), "trusted-key", "refuse a bundle unless it is signed by one of the SSH public keys in this `file`")
}

type signingFlags struct{ key, passphraseFile string }

func (f *signingFlags) register(command *cobra.Command) {
	command.Flags().Var((*givenPath)(&f.key), "sign-key", "sign with the SSH private key in this `file`; given a public key, ssh-agent signs")
	command.Flags().StringVar(&f.passphraseFile, "passphrase-file", "", "take the key's passphrase from this `file` or script, and do not ask; - is standard input")
}

// signingKey returns nil if no key was given.
func (a *app) signingKey(ctx context.Context, settings *config.Config, f signingFlags) (*signature.Key, error) {
	if f.key == "" && f.passphraseFile != "" {
		return nil, session.UsageError{Err: errors.New("--passphrase-file needs --sign-key")}
	} else if f.key == "" {
		return nil, nil
	}
	return signature.ReadKey(f.key, func() (string, error) {
		return passwords.Reader{Console: a.Console, Config: settings}.Passphrase(ctx, f.key, f.passphraseFile)
	})
}

func (a *app) bundleSignCommand() *cobra.Command {
	var signing signingFlags
	command := &cobra.Command{
		Use:     "sign --sign-key KEY [FILE]",
		Short:   "Check every byte of a bundle and sign it, in place of any signature that it has",
		Example: "  muster bundle sign --sign-key ~/.ssh/release site.tar",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, words []string) error {
			if signing.key == "" {
				return usageError(command, errors.New("the following arguments are required: --sign-key"))
			}
			settings, err := a.settings()
			if err != nil {
				return err
			}
			part, err := bundle.OpenPart(bundlePaths(words)[0], signature.Trust{})
			if err != nil {
				return session.Unparsable(err)
			}
			defer part.Close()
			key, err := a.signingKey(command.Context(), settings, signing)
			if err != nil {
				return err
			}
			defer key.Close()
			if err := part.Sign(command.Context(), key); err != nil {
				return err
			}
			return a.Print(report.Inert(fmt.Sprintf("Signed %s with the key %s.\n", part.Path(), key.Fingerprint())))
		},
	}
	signing.register(command)
	return command
}
