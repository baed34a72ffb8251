package launch

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/creack/pty"

	"muster/internal/py/shellwords"
)

// SameUser is the method of a child agent that is only to be a process of its own, which can outlast muster.
const SameUser = "same user"

// SuccessMarker starts the line that the other user's shell prints first.
const SuccessMarker = "BECOME-SUCCESS-"

// Become says how to turn into another user. The zero value stays the login user.
type Become struct {
	// Method is sudo, su, doas or SameUser.
	Method string `key:"method"`
	User   string `key:"user"`
	// Exe and Flags are shell words. Empty means the method's default.
	Exe   string `key:"exe"`
	Flags string `key:"flags"`
	// Dir is where the method's program starts; empty means anywhere.
	Dir      string `key:"dir"`
	Password string `key:"password"`
	// Shell runs the command as the other user.
	Shell string `key:"shell"`
	// Timeout bounds the wait for the prompt and for the outcome.
	Timeout time.Duration `key:"timeout"`
}

// ToRoot reports whether the other user is the superuser.
func (b Become) ToRoot() bool { return b.User == "root" || b.User == "" }

// BecomeError says that the other user could not be reached. The command did not run.
type BecomeError struct {
	Msg string
	// Status is the exit status of the command that tried.
	Status int
	// Refused says that the command gave up for a reason other than the password, such as a user that does not exist.
	Refused       bool
	needsTerminal bool
}

func (e *BecomeError) Error() string { return e.Msg }

// NeedsTerminal reports whether an error of Start is the method's demand for a terminal.
func NeedsTerminal(err error) bool {
	refusal, ok := errors.AsType[*BecomeError](err)
	return ok && refusal.needsTerminal
}

// AsksOnTerminal reports whether the method can take its password in no other way.
func (b Become) AsksOnTerminal() bool { return b.Method == "doas" && b.Password != "" }

// Start runs script as the other user. run makes a command that gives a shell command line to the login user.
// The command has passed authentication when Start returns.
func (b Become) Start(ctx context.Context, run func(line string) *exec.Cmd, script string) (*Process, error) {
	return b.start(ctx, script, func(line string) (*exec.Cmd, terminal, error) { return run(line), nil, nil })
}

// StartHere is Start on this machine, where a method that demands a terminal can be given one.
func (b Become) StartHere(ctx context.Context, run func(line string) *exec.Cmd, script string) (*Process, error) {
	if !b.AsksOnTerminal() {
		if p, err := b.Start(ctx, run, script); !NeedsTerminal(err) {
			return p, err
		}
	}
	var device *os.File
	defer func() { closeAll(device) }()
	// The terminal serves only to authenticate: data stays on the pipes.
	return b.start(ctx, script, func(line string) (_ *exec.Cmd, ours terminal, err error) {
		if ours, device, err = pty.Open(); err != nil {
			return nil, nil, fmt.Errorf("%s needs a terminal: %w", b.Method, err)
		}
		cmd := run(line)
		cmd.ExtraFiles = []*os.File{device}
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 3}
		return cmd, ours, nil
	})
}

// InShell returns a way to run command lines on this machine, each in a session of its own.
func InShell(shell string) func(line string) *exec.Cmd {
	return func(line string) *exec.Cmd {
		cmd := withoutShell(line)
		if cmd == nil || shell != "/bin/sh" {
			cmd = exec.Command(shell, "-c", line)
		}
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		return cmd
	}
}

// withoutShell returns the command of a line that is `exec` and words that a shell would only unquote. Otherwise it is nil,
// as it is for a missing program, of which the shell tells.
func withoutShell(line string) *exec.Cmd {
	words, err := shellwords.Split(line)
	if err != nil || len(words) < 2 || words[0] != "exec" || shellwords.Join(words) != line {
		return nil
	}
	if cmd := exec.Command(words[1], words[2:]...); cmd.Err == nil && !strings.Contains(words[1], "/") {
		return cmd
	}
	return nil
}

// start has prepare make the command for a line, and its terminal if it gets one.
func (b Become) start(ctx context.Context, script string, prepare func(line string) (*exec.Cmd, terminal, error)) (*Process, error) {
	token := strings.ToLower(rand.Text())
	marker, prompt := SuccessMarker+token, "[sudo via ansible, key="+token+"] password:"
	line, err := b.commandLine("echo "+marker+" ; "+script, prompt)
	if err != nil {
		return nil, err
	}
	cmd, tty, err := prepare(line)
	if err != nil {
		return nil, err
	}
	p, err := start(cmd, &dialog{password: b.Password, isPrompt: b.promptTest(prompt)})
	if err != nil {
		hangUp(tty)
		return nil, err
	}
	if p.terminal = tty; tty != nil {
		go p.talk.listen(tty, tty)
	}
	// A refusal may quote the command, where more follows the marker.
	for rest := ";"; rest != "" && err == nil; {
		rest, err = p.await(ctx, marker, b.Timeout)
	}
	prompts := p.talk.endPrompts()
	if err == nil {
		return p, nil
	}
	if errors.Is(err, ErrTimeout) || ctx.Err() != nil || prompts > 0 {
		p.Kill()
	}
	p.Stop()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return nil, b.explain(err, prompts, p)
}

// Outline is the command line with placeholders for the script and the prompt. It holds no password.
func (b Become) Outline() string {
	line, _ := b.commandLine("AGENT", "PROMPT") // Start reports bad flags.
	return line
}

// commandLine keeps the shape that Ansible's commands have, which sudoers rules may depend on.
func (b Become) commandLine(script, prompt string) (string, error) {
	flags, err := shellwords.Split(b.Flags)
	if err != nil {
		return "", fmt.Errorf("become_flags: %w", err)
	}
	command := []string{b.Shell, "-c", script}
	var user []string
	if b.User != "" {
		user = []string{"-u", b.User}
	}
	var words []string
	switch b.Method {
	case "sudo":
		words = slices.Concat(b.sudoFlags(flags), []string{"-p", prompt}, user, command)
	case "su":
		words = append(flags, cmp.Or(b.User, "root"), "-c", "exec "+shellwords.Join(command))
	default:
		if b.Password == "" && !slices.Contains(flags, "-n") {
			flags = append(flags, "-n")
		}
		words = slices.Concat(flags, user, command)
	}
	// become_exe is left to the shell, as it may hold assignments or several words.
	line := cmp.Or(b.Exe, "exec "+b.Method) + " " + shellwords.Join(words)
	if b.Dir != "" {
		line = "cd " + shellwords.Quote(b.Dir) + " && " + line
	}
	return line, nil
}

// sudoFlags drops -n when there is a password to be asked for.
func (b Become) sudoFlags(flags []string) []string {
	if len(flags) == 0 {
		flags = []string{"-H", "-S", "-n"}
	}
	if b.Password == "" {
		return flags
	}
	var kept []string
	for _, flag := range flags {
		if flag == "-n" || flag == "--non-interactive" {
			continue
		}
		if strings.HasPrefix(flag, "-") && !strings.HasPrefix(flag, "--") {
			flag = strings.Replace(flag, "n", "", 1)
		}
		kept = append(kept, flag)
	}
	return kept
}

// promptTest knows sudo's prompt, which we choose. The others' are in the host's language: an unfinished
// line that ends in its only colon, unless that follows a program's name, as at the start of a complaint.
func (b Become) promptTest(prompt string) func(string) bool {
	return func(line string) bool {
		text, ok := strings.CutSuffix(strings.TrimSpace(strings.ReplaceAll(line, "：", ":")), ":")
		if b.Method == "sudo" {
			// sudo-rs puts words of its own around the prompt.
			return ok && strings.Contains(line, prompt)
		}
		return ok && !strings.ContainsAny(text, ":/") && text != b.Method && !strings.HasSuffix(text, "sh")
	}
}

func (b Become) explain(cause error, prompts int, p *Process) error {
	said := p.Said()
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(said, phrase) })
	}
	failure := &BecomeError{Status: p.Stop(), needsTerminal: prompts == 0 && says("tty", "terminal")}
	switch {
	case b.Password == "" && (prompts > 0 || says("password is required", "Authorization required", "Authentication required", "authentication is required")):
		failure.Msg = "Missing " + b.Method + " password"
	case prompts > 1 || prompts == 1 && says("Sorry, try again", "Authentication fail", "incorrect password"):
		failure.Msg = "Incorrect " + b.Method + " password"
	case errors.Is(cause, ErrTimeout):
		failure.Msg = fmt.Sprintf("Timeout (%.0fs) waiting for privilege escalation prompt: %s", b.Timeout.Seconds(), said)
	default:
		failure.Refused = true
		failure.Msg = fmt.Sprintf("%s could not become %s (exit status %d): %s", b.Method, cmp.Or(b.User, "root"), failure.Status, said)
	}
	return failure
}
