// Package transport knows, for each kind of connection, the command that runs a shell command on a host.
package transport

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"muster/internal/base/fqcn"
	"muster/internal/base/process"
	"muster/internal/py/shellwords"
)

// The kinds of connection.
const (
	SSH     = "ssh"
	Local   = "local"
	Podman  = "podman"
	Docker  = "docker"
	Buildah = "buildah"
	Chroot  = "chroot"
)

// Settings say how to reach a host. Equal settings can share a connection.
type Settings struct {
	// Connection is one of the kinds above.
	Connection, Host, User string
	// Port is 0 when ssh should choose.
	Port int
	// Program is the command that connects, such as ssh or podman.
	Program string
	// Shell is the host's POSIX shell.
	Shell string
	// ExtraArgs are shell words for the program, and ExecArgs for its `exec` or `run` command.
	ExtraArgs, ExecArgs string

	// The rest concerns ssh.
	SSHArgs, CommonArgs      string
	PrivateKeyFile, PKCS11   string
	Password, PasswordPrompt string
	// SkipHostKeyCheck accepts any host key.
	SkipHostKeyCheck bool
	Timeout          time.Duration
	Retries          int
}

// ErrNoKind says that a connection plugin is none of the kinds.
var ErrNoKind = errors.New("no such kind of connection")

// Kind returns the kind of connection that a connection plugin's name stands for, or says why there is none.
func Kind(name string) (string, error) {
	short := fqcn.Short(name)
	switch short {
	case SSH, Local, Podman, Docker, Buildah, Chroot:
		return short, nil
	case "smart", "paramiko", "paramiko_ssh":
		return SSH, nil
	case "containers.podman.podman":
		return Podman, nil
	case "containers.podman.buildah":
		return Buildah, nil
	case "community.docker.docker", "community.general.docker":
		return Docker, nil
	case "community.general.chroot":
		return Chroot, nil
	}
	var reason string
	switch strings.TrimPrefix(short, "ansible.netcommon.") {
	case "winrm", "psrp":
		reason = "muster does not manage Windows hosts"
	case "network_cli", "netconf", "httpapi", "grpc":
		reason = "muster does not manage network devices"
	default:
		return "", ErrNoKind
	}
	return "", fmt.Errorf("the connection plugin '%s' is not supported: %s", name, reason)
}

// BuildsImage reports whether what is left on the host ends up in an image.
func (s Settings) BuildsImage() bool { return s.Connection == Buildah || s.Connection == Chroot }

// Commands makes the commands that run on one host.
type Commands struct {
	Settings
	// Prompter, when set, gets the questions that ssh has for the user.
	Prompter *Prompter
	// Process is where the commands start.
	Process process.Environment
	prefix  []string
}

// Commands checks the settings. newLogin keeps ssh from joining a shared connection that is already open.
func (s Settings) Commands(newLogin bool) (*Commands, error) {
	if strings.HasPrefix(s.Host, "-") {
		return nil, fmt.Errorf("the host name %q would be taken for an option of %s", s.Host, s.Connection)
	}
	var line commandLine
	if s.Connection == SSH {
		line.ssh(s, newLogin)
	} else {
		line.container(s)
	}
	return &Commands{Settings: s, prefix: line.words}, line.err
}

// Command returns a command that gives line to a shell on the host.
func (c *Commands) Command(line string) *exec.Cmd {
	cmd := c.Process.Command(context.Background(), c.prefix[0], c.prefix[1:]...)
	cmd.Args = append(cmd.Args, line)
	// Away from the terminal, Ctrl-C reaches muster alone, which then ends things in order.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if c.Password != "" {
		cmd.Env = askpassEnvironment(c.Settings, c.Process)
	} else if c.Connection == SSH {
		cmd.Env = c.Prompter.environment(c.Process)
	}
	return cmd
}

// Login is Command for a login whose stderr is not a task's, but goes to Progress.
func (c *Commands) Login(line string) *exec.Cmd {
	cmd := c.Command(line)
	if c.Connection == SSH && !c.verbose() {
		// After the user's arguments, it wins over their -q.
		cmd.Args = slices.Insert(cmd.Args, len(c.prefix)-2, "-v")
	}
	return cmd
}

// OnTerminal is Command for an ssh login that gets a terminal. A password may start with ssh's escape character.
func (c *Commands) OnTerminal(line string) *exec.Cmd {
	cmd := c.Command(line)
	cmd.Args = slices.Replace(cmd.Args, len(c.prefix)-2, len(c.prefix)-1, "-tt", "-e", "none")
	return cmd
}

// RemoteShell returns an ssh command without its host, as rsync wants it, and the environment that a password needs.
func (c *Commands) RemoteShell() (words, env []string) {
	if c.Password != "" {
		env = askpassEnvironment(c.Settings, c.Process)
	}
	return slices.Clone(c.prefix[:len(c.prefix)-1]), env
}

// Failed reports whether an exit status is the program's own failure to connect, and not the command's.
func (s Settings) Failed(status int) bool {
	switch s.Connection {
	case SSH:
		return status == 255
	case Local:
		return false
	}
	return status == 125
}

// commandLine collects words, and the first error in the user's own.
type commandLine struct {
	words []string
	err   error
}

func (l *commandLine) add(words ...string) { l.words = append(l.words, words...) }

func (l *commandLine) addIf(text string, words ...string) {
	if text != "" {
		l.add(words...)
	}
}

func (l *commandLine) split(setting, text string) {
	words, err := shellwords.Split(text)
	if err != nil && l.err == nil {
		l.err = fmt.Errorf("%s: %w", setting, err)
	}
	l.add(words...)
}

func (l *commandLine) container(s Settings) {
	extraArgs := "ansible_" + s.Connection + "_extra_args"
	switch s.Connection {
	case Podman, Docker:
		l.add(s.Program)
		l.split(extraArgs, s.ExtraArgs)
		l.add("exec", "-i")
		l.split(extraArgs, s.ExecArgs)
		l.addIf(s.User, "--user", s.User)
		l.add(s.Host)
	case Buildah:
		l.add(s.Program, "run")
		l.split(extraArgs, s.ExtraArgs+" "+s.ExecArgs)
		l.addIf(s.User, "--user", s.User)
		l.add("--", s.Host)
	case Chroot:
		l.add(s.Program, s.Host)
	}
	l.add(s.Shell, "-c")
}
