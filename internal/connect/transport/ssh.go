package transport

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"muster/internal/base/process"
)

// The environment of ssh tells muster, run as SSH_ASKPASS, what to answer and to which question.
const (
	askpassAnswer = "MUSTER_ASKPASS_ANSWER"
	askpassPrompt = "MUSTER_ASKPASS_PROMPT"
)

// ssh orders the options as Ansible does, since the first value of each wins. Our own defaults come last.
func (l *commandLine) ssh(s Settings, newLogin bool) {
	// One connection lasts for the run, so no master need be left behind.
	l.add(s.Program, "-o", "ControlMaster=no")
	if newLogin {
		l.add("-o", "ControlPath=none")
	}
	l.addIf(s.PKCS11, "-o", "PKCS11Provider="+s.PKCS11, "-o", "PreferredAuthentications=publickey")
	l.split("ssh_args", s.SSHArgs)
	if s.SkipHostKeyCheck {
		l.add("-o", "StrictHostKeyChecking=no")
	}
	if s.Port != 0 {
		l.add("-o", fmt.Sprint("Port=", s.Port))
	}
	l.addIf(s.PrivateKeyFile, "-o", `IdentityFile="`+s.PrivateKeyFile+`"`)
	if s.Password == "" {
		l.add("-o", "KbdInteractiveAuthentication=no", "-o", "PasswordAuthentication=no",
			"-o", "PreferredAuthentications=gssapi-with-mic,gssapi-keyex,hostbased,publickey")
	}
	l.addIf(s.User, "-l", s.User)
	l.add("-o", fmt.Sprintf("ConnectTimeout=%.0f", s.Timeout.Seconds()))
	l.split("ssh_common_args", s.CommonArgs)
	l.split("ssh_extra_args", s.ExtraArgs)
	l.add("-o", "NumberOfPasswordPrompts=1", "-o", "ServerAliveInterval=15", "-o", "ServerAliveCountMax=4", "-T", s.Host)
}

func askpassEnvironment(s Settings, env process.Environment) []string {
	prompt := "assword"
	if s.PKCS11 != "" {
		prompt = "Enter PIN for "
	}
	return append(asAskpass(env), askpassAnswer+"="+s.Password, askpassPrompt+"="+cmp.Or(s.PasswordPrompt, prompt))
}

// asAskpass returns an environment in which ssh puts its questions to this program.
func asAskpass(env process.Environment) []string {
	// Should the path be unknown, ssh reports that it could not ask.
	self, _ := os.Executable()
	return env.With("SSH_ASKPASS="+self, "SSH_ASKPASS_REQUIRE=force",
		// OpenSSH before 8.4 asks a program only when there is a display.
		"DISPLAY="+cmp.Or(env.Get("DISPLAY"), "-"))
}

// AskpassInvoked reports whether ssh has started this process to ask it a question.
func AskpassInvoked(args []string) bool {
	return len(args) == 2 && os.Getenv(askpassPrompt)+os.Getenv(askpassSocket) != ""
}

// Askpass answers ssh's question, and returns the exit status. With a password it declines every other question,
// so an unknown host key is never accepted. Without one, it passes the question to the Prompter.
func Askpass(args []string) int {
	question := args[1]
	if os.Getenv(askpassPrompt) == "" {
		return forward(os.Getenv(askpassSocket), question)
	}
	if !strings.Contains(question, os.Getenv(askpassPrompt)) || strings.Contains(question, "(yes/no") {
		return 1
	}
	fmt.Println(os.Getenv(askpassAnswer))
	return 0
}

func (s Settings) arguments() string { return " " + s.SSHArgs + " " + s.CommonArgs + " " + s.ExtraArgs }

// jumps reports whether the settings are seen to go through a bastion. One in ssh_config shows only in a login's Progress.
func (s Settings) jumps() bool {
	return containsAny(strings.ToLower(s.arguments()), "proxyjump", "proxycommand", " -j")
}
