package signature

import (
	"bytes"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"muster/internal/base/diag"
)

// Key signs.
type Key struct {
	signer ssh.Signer
	agent  net.Conn
}

// ReadKey reads a private key of OpenSSH, and asks for its passphrase if it has one. Given a public key,
// it has ssh-agent sign, as ssh-keygen does. The caller closes the key.
func ReadKey(path string, passphrase func() (string, error)) (*Key, error) {
	const help = "`ssh-keygen -t ed25519 -f KEY` makes one."
	text, err := readKeyFile(path)
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, "Cannot read the key to sign with: %w", err).WithHelp(help)
	}
	if public, _, _, _, err := ssh.ParseAuthorizedKey(text); err == nil {
		return inAgent(path, public)
	}
	signer, err := ssh.ParsePrivateKey(text)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		var given string
		if given, err = passphrase(); err != nil {
			return nil, err
		}
		if signer, err = ssh.ParsePrivateKeyWithPassphrase(text, []byte(given)); given == "" || errors.Is(err, x509.IncorrectPasswordError) {
			return nil, diag.Errorf(diag.Pos{}, "That is not the passphrase of %s.", path).WithHelp("Type it at the prompt, or give --passphrase-file.")
		}
	}
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, "%s is not a private key of OpenSSH that muster can read: %w", path, err).WithHelp(help)
	}
	return &Key{signer: signer}, nil
}

func inAgent(path string, public ssh.PublicKey) (*Key, error) {
	const help = "Give the private key, or add that to the agent with `ssh-add`."
	connection, err := net.Dial("unix", os.Getenv("SSH_AUTH_SOCK"))
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, "%s is a public key, and no ssh-agent answers at SSH_AUTH_SOCK.", path).WithHelp(help)
	}
	signers, err := agent.NewClient(connection).Signers()
	for _, signer := range signers {
		if bytes.Equal(signer.PublicKey().Marshal(), public.Marshal()) {
			return &Key{signer, connection}, nil
		}
	}
	connection.Close()
	if err != nil {
		return nil, fmt.Errorf("Cannot list the keys of ssh-agent: %w", err)
	}
	return nil, diag.Errorf(diag.Pos{}, "%s is a public key, and ssh-agent does not have its private one.", path).WithHelp(help)
}

// Close lets go of the agent. It does nothing to a nil key.
func (k *Key) Close() {
	if k != nil && k.agent != nil {
		k.agent.Close()
	}
}

// Fingerprint is as `ssh-keygen -l` shows it.
func (k *Key) Fingerprint() string { return ssh.FingerprintSHA256(k.signer.PublicKey()) }

// Sign returns the armored signature of a message. A nil key gives nil.
func (k *Key) Sign(message []byte) ([]byte, error) {
	if k == nil {
		return nil, nil
	}
	signed, err := sshsig.Sign(bytes.NewReader(message), k.signer, sshsig.HashSHA512, namespace)
	if err != nil {
		return nil, fmt.Errorf("cannot sign with the key %s: %w", k.Fingerprint(), err)
	}
	return sshsig.Armor(signed), nil
}
