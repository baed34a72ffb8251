// Package passwords gets the passwords of connections and vaults from prompts, files and scripts.
package passwords

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/textfile"
	"muster/internal/project/config"
	"muster/internal/session/console"
)

// Reader gets passwords, and has the console's bus mask each from then on.
type Reader struct {
	Console *console.Console
	Config  *config.Config
}

// Sources say where the passwords for logging in and for become come from, beside the settings. The file "-" is standard input.
type Sources struct {
	AskLogin, AskBecome   bool
	LoginFile, BecomeFile string
}

// Connection holds "" for a password that was not given.
type Connection struct{ Login, Become string }

// Connection reads the passwords that the sources or the settings ask for.
func (r Reader) Connection(ctx context.Context, from Sources) (Connection, error) {
	c := r.Config
	askLogin, askBecome := from.AskLogin || c.AskPass, from.AskBecome || c.BecomeAskPass
	login, err := r.password(ctx, askLogin, "SSH password: ", cmp.Or(from.LoginFile, c.ConnectionPasswordFile))
	if err != nil {
		return Connection{}, err
	}
	become, err := r.password(ctx, askBecome, becomeQuestion(c, askLogin), cmp.Or(from.BecomeFile, c.BecomePasswordFile))
	if err != nil {
		return Connection{}, err
	}
	if askLogin && askBecome {
		become = cmp.Or(become, login)
	}
	found := Connection{Login: login, Become: cmp.Or(become, c.BecomePassword)}
	r.Console.Bus.AddSecret(found.Login)
	r.Console.Bus.AddSecret(found.Become)
	return found, nil
}

// Passphrase reads that of a key from a file, or asks for it if the file is "".
func (r Reader) Passphrase(ctx context.Context, key, file string) (string, error) {
	passphrase, err := r.password(ctx, file == "", "Passphrase for "+key+": ", file)
	r.Console.Bus.AddSecret(passphrase)
	return passphrase, err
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

func (r Reader) password(ctx context.Context, ask bool, question, file string) (password string, err error) {
	switch {
	case ask:
		return r.Console.Prompt(ctx, question, true)
	case file == "":
		return "", nil
	case file == "-":
		password, err = r.Console.ReadStdin(ctx)
	default:
		password, err = r.readPasswordFile(ctx, r.Config.Process.Path(r.Config.Expand(file)))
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
func (r Reader) readPasswordFile(ctx context.Context, path string, scriptArgs ...string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", fmt.Errorf("The password file %s was not found", path)
	}
	if info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
		return r.runPasswordScript(ctx, path, scriptArgs)
	}
	text, err := console.ReadFile(ctx, path)
	return strings.Trim(text, asciiSpace), err
}

func (r Reader) runPasswordScript(ctx context.Context, path string, args []string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	r.Console.Bus.Flush()
	script := r.Config.Process.Command(ctx, path, args...)
	script.Stderr = r.Console.Stderr
	if stdin, ok := r.Console.Stdin.(*os.File); ok {
		script.Stdin = stdin
	}
	output, err := script.Output()
	if err != nil {
		return "", diag.Errorf(diag.Pos{}, "The password script %s failed: %w", path, err).
			WithHelp("If it is not a script, remove its executable bit.")
	}
	return strings.Trim(string(output), "\r\n"), nil
}
