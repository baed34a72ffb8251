package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/config"
	"muster/internal/diag"
)

// passwordFlags say where the passwords for logging in and for become come from.
type passwordFlags struct {
	askLogin, askBecome   bool
	loginFile, becomeFile string
}

func (f *passwordFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVarP(&f.askLogin, "ask-pass", "k", false, "ask for the connection password")
	flags.StringVar(&f.loginFile, "connection-password-file", "", "`file` or script that gives the connection password")
	alias(flags, "connection-password-file", "conn-pass-file")
	flags.BoolVarP(&f.askBecome, "ask-become-pass", "K", false, "ask for the become password")
	flags.StringVar(&f.becomeFile, "become-password-file", "", "`file` or script that gives the become password")
	alias(flags, "become-password-file", "become-pass-file")
	command.MarkFlagsMutuallyExclusive("ask-pass", "connection-password-file")
	command.MarkFlagsMutuallyExclusive("ask-become-pass", "become-password-file")
}

// passwords returns "" for one that was not given. Both are masked from here on.
func (w *workspace) passwords(ctx context.Context, f *passwordFlags) (login, become string, err error) {
	askLogin, becomeQuestion := f.askLogin || w.config.AskPass, "BECOME password: "
	if login, err = w.password(ctx, askLogin, "SSH password: ", cmp.Or(f.loginFile, w.config.ConnectionPasswordFile)); err != nil {
		return "", "", err
	}
	if askLogin {
		becomeQuestion = "BECOME password[defaults to SSH password]: "
	}
	askBecome := f.askBecome || w.config.BecomeAskPass
	if become, err = w.password(ctx, askBecome, becomeQuestion, cmp.Or(f.becomeFile, w.config.BecomePasswordFile)); err != nil {
		return "", "", err
	}
	if askLogin && askBecome {
		become = cmp.Or(become, login)
	}
	become = cmp.Or(become, w.config.BecomePassword)
	w.bus.AddSecret(login)
	w.bus.AddSecret(become)
	return login, become, nil
}

func (w *workspace) password(ctx context.Context, ask bool, question, file string) (password string, err error) {
	switch {
	case ask:
		return w.prompt(ctx, question, true)
	case file == "":
		return "", nil
	case file == "-":
		password, err = w.readStdin(ctx)
	default:
		password, err = w.readPasswordFile(ctx, config.ExpandPath(file))
	}
	if password = strings.Trim(password, "\r\n"); err == nil && password == "" {
		err = fmt.Errorf("Empty password was provided from file (%s)", file)
	}
	return password, err
}

const asciiSpace = " \t\r\n\v\f"

// readPasswordFile returns a file's text without the space around it or, when the file is executable, what it prints.
func (w *workspace) readPasswordFile(ctx context.Context, path string, scriptArgs ...string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", fmt.Errorf("The password file %s was not found", path)
	}
	if info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
		return w.runPasswordScript(ctx, path, scriptArgs)
	}
	text, err := interruptible(ctx, func() ([]byte, error) { return os.ReadFile(path) })
	if strings.HasPrefix(text, "\ufeff") {
		w.bus.Warn(diag.Warning{Msg: "The password file " + path + " starts with a byte order mark, which Ansible and muster take as part of the password."})
	}
	return strings.Trim(text, asciiSpace), err
}

func (w *workspace) runPasswordScript(ctx context.Context, path string, args []string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	w.bus.Flush()
	script := exec.CommandContext(ctx, path, args...)
	script.Stderr = w.stderr
	if stdin, ok := w.stdin.(*os.File); ok {
		script.Stdin = stdin
	}
	output, err := script.Output()
	if err != nil {
		return "", diag.Errorf(diag.Pos{}, "The password script %s failed: %w", path, err).
			WithHelp("If it is not a script, remove its executable bit.")
	}
	return strings.Trim(string(output), "\r\n"), nil
}
