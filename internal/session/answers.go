package session

import (
	"context"

	"muster/internal/base/vault"
	"muster/internal/run/event"
	"muster/internal/session/passwords"
)

// Answers are what a session was told, for further runs of the same playbooks, one at a time.
// Those then ask nobody twice, and read no password from a pipe that is empty by now.
type Answers struct {
	Connection passwords.Connection
	Vault      []vault.Secret

	prompts *prompts
}

// Replies returns what has been typed at the playbooks' prompts so far.
func (a *Answers) Replies() []Reply { return a.prompts.replies }

// Again returns the options of this session, with its answers. The caller gives them another Console.
func (r *Runner) Again() Options {
	options := r.options
	r.terminal.remembers = true
	options.Answers = &Answers{Connection: *r.passwords, Vault: r.Keyring.Secrets(), prompts: r.terminal.prompts}
	return options
}

func (a *Answers) connectionFor(bus *event.Bus) *passwords.Connection {
	bus.AddSecret(a.Connection.Login)
	bus.AddSecret(a.Connection.Become)
	return &a.Connection
}

func (s *Session) keyring(ctx context.Context) (*vault.Keyring, error) {
	reader := s.PasswordReader()
	if s.options.Answers == nil {
		return reader.Keyring(ctx, reader.VaultIDs(s.options.Vault), false)
	}
	keyring := reader.EmptyKeyring()
	for _, secret := range s.options.Answers.Vault {
		keyring.Add(secret)
	}
	return keyring, nil
}
