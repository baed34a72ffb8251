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

	"muster/internal/base/diag"
	"muster/internal/base/textfile"
	"muster/internal/project/config"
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

// passwords holds "" for one that was not given.
type passwords struct{ login, become string }

// readPasswords asks at most once, and masks the answers from here on.
// A run calls it before load, since people who know Ansible type these ahead of a vault's password.
func (w *workspace) readPasswords(ctx context.Context, f *passwordFlags) error {
	if w.passwords != nil {
		return nil
	}
	c := w.config
	askLogin, askBecome := f.askLogin || c.AskPass, f.askBecome || c.BecomeAskPass
	login, err := w.password(ctx, askLogin, "SSH password: ", cmp.Or(f.loginFile, c.ConnectionPasswordFile))
	if err != nil {
		return err
	}
	become, err := w.password(ctx, askBecome, becomeQuestion(c, askLogin), cmp.Or(f.becomeFile, c.BecomePasswordFile))
	if err != nil {
		return err
	}
	if askLogin && askBecome {
		become = cmp.Or(become, login)
	}
	w.passwords = &passwords{login, cmp.Or(become, c.BecomePassword)}
	w.bus.AddSecret(w.passwords.login)
	w.bus.AddSecret(w.passwords.become)
	return nil
}

func becomeQuestion(c *config.Config, afterLogin bool) string {
	method := "BECOME"
	if !c.AgnosticBecomePrompt {
		method = strings.ToUpper(c.BecomeMethod)
	}
	if afterLogin {
		return method + " password[defaults to SSH password]: "
	}
	return method + " password: "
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
	if err != nil {
		return "", err
	}
	if password, err = passwordIn(file, strings.Trim(password, "\r\n")); err == nil && password == "" {
		err = fmt.Errorf("Empty password was provided from file (%s)", file)
	}
	return password, err
}

// passwordIn returns the password in what a file held, of which a byte order mark is no part.
func passwordIn(path, text string) (string, error) {
	if rest, marked := strings.CutPrefix(text, textfile.BOM); marked {
		text = strings.TrimLeft(rest, asciiSpace)
	}
	return text, textfile.Check(&diag.Source{Path: path, Text: text})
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
