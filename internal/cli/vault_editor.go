package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"muster/internal/base/vault"
	"muster/internal/py/shellwords"
	"muster/internal/session"
	"muster/internal/session/console"
)

func (v *vaultRun) create(ctx context.Context, paths []string) error {
	if !console.IsTerminal(v.Stdout) && !v.skipTTYCheck {
		return session.BadOptions("not a tty, editor cannot be opened")
	}
	path := paths[0]
	if _, err := os.Stat(path); err == nil {
		return fmt.Errorf("%s exists, please use 'edit' instead", path)
	}
	seal, err := v.newSealer(ctx)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	plaintext, err := v.inEditor(path, nil)
	if err != nil {
		return err
	}
	return v.save(path, plaintext, seal)
}

func (v *vaultRun) edit(ctx context.Context, paths []string) error {
	return v.eachOpened(ctx, paths, func(path string, before []byte, secret vault.Secret) (err error) {
		if v.encryptID != "" {
			if secret, err = chooseSecret(v.keyring.Secrets(), v.encryptID); err != nil {
				return err
			}
		}
		after, err := v.inEditor(path, before)
		if err != nil || bytes.Equal(before, after) && v.encryptID == "" {
			return err
		}
		return v.save(path, after, v.sealer(secret))
	})
}

func (v *vaultRun) view(ctx context.Context, paths []string) error {
	return v.eachOpened(ctx, paths, func(_ string, plaintext []byte, _ vault.Secret) error {
		if console.IsTerminal(v.Stdout) {
			if err := v.runTool(v.session.Config.Pager, bytes.NewReader(plaintext)); !errors.Is(err, exec.ErrNotFound) {
				return err
			}
		}
		return v.Print(string(bytes.TrimSuffix(plaintext, []byte("\n"))) + "\n")
	})
}

func (v *vaultRun) eachOpened(ctx context.Context, paths []string, use func(path string, plaintext []byte, secret vault.Secret) error) error {
	if err := v.unlock(ctx); err != nil {
		return err
	}
	for _, path := range paths {
		data, err := v.read(ctx, path)
		if err != nil {
			return err
		}
		plaintext, secret, err := v.keyring.Open(data)
		if err != nil {
			return vaultFault(path, data, err)
		}
		if err := use(path, plaintext, secret); err != nil {
			return err
		}
	}
	return nil
}

// save prints what it cannot write, so that the user's edits are not lost.
func (v *vaultRun) save(path string, plaintext []byte, seal func([]byte) ([]byte, error)) error {
	data, err := seal(plaintext)
	if err != nil {
		return err
	}
	if err = v.write(path, data, asBefore); err != nil {
		return errors.Join(fmt.Errorf("%w; the new content is on standard output, encrypted", err), v.Print(string(data)))
	}
	return nil
}

// inEditor keeps the plaintext in a private folder, which is removed with whatever backups the editor left.
func (v *vaultRun) inEditor(path string, plaintext []byte) ([]byte, error) {
	dir, err := os.MkdirTemp("", "muster-vault-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	draft := filepath.Join(dir, filepath.Base(path))
	if err := os.WriteFile(draft, plaintext, 0o600); err != nil {
		return nil, err
	}
	if err := v.runTool(v.session.Config.Editor, v.Stdin, draft); err != nil {
		return nil, fmt.Errorf("%w; %s is unchanged", err, path)
	}
	return os.ReadFile(draft)
}

// runTool takes no context: Ctrl-C belongs to the editor or the pager.
func (v *vaultRun) runTool(commandLine string, stdin io.Reader, args ...string) error {
	words, err := shellwords.Split(commandLine)
	if err != nil || len(words) == 0 {
		return fmt.Errorf("%q is not a command", commandLine)
	}
	v.Bus.Flush()
	tool := exec.Command(words[0], append(words[1:], args...)...)
	tool.Stdin, tool.Stdout, tool.Stderr = stdin, v.Stdout, v.Stderr
	if err := tool.Run(); err != nil {
		return fmt.Errorf("%s failed: %w", words[0], err)
	}
	return nil
}
