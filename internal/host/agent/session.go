package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"muster/internal/base/nss"
	"muster/internal/host/agent/launch"
	"muster/internal/host/filestamp"
)

// session notices that the agent's process is no longer what a new one would be. Ansible runs the login shell and
// the become method anew for every task, so its tasks see changes to what those read.
type session struct {
	// login changes with what a new command over the same connection would get.
	login func() *filestamp.Stamp
	// become changes with the groups, limits, environment and rights of a new privileged process.
	become func() *filestamp.Stamp
}

// newSession stamps the files when they are first asked about.
func newSession(o Options) session {
	return session{
		login:  sync.OnceValue(func() *filestamp.Stamp { return loginStamp(o) }),
		become: sync.OnceValue(func() *filestamp.Stamp { return becomeStamp(o.Folder) }),
	}
}

func loginStamp(o Options) *filestamp.Stamp {
	var s filestamp.Stamp
	if o.Folder != "" {
		s.AddIdentity(o.Folder)
	}
	addShellFiles(&s, os.Getenv("HOME"), o.LoginShell)
	return &s
}

// addShellFiles adds what a shell reads before it runs a command that sshd gives it.
func addShellFiles(s *filestamp.Stamp, home, shell string) {
	switch filepath.Base(shell) {
	case "bash":
		s.Add(home + "/.bashrc")
		if _, err := os.Stat("/etc/bashrc"); err != nil {
			s.Add("/etc/bash.bashrc")
			return
		}
		// Red Hat's files read these folders for commands too.
		s.Add(slices.Concat([]string{"/etc/bashrc"}, withEntries("/etc/profile.d"), withEntries(home+"/.bashrc.d"))...)
	case "zsh":
		s.Add("/etc/zshenv", "/etc/zsh/zshenv", home+"/.zshenv")
	case "csh", "tcsh":
		s.Add("/etc/csh.cshrc", home+"/.cshrc", home+"/.tcshrc")
	case "fish":
		s.Add("/etc/fish/config.fish", home+"/.config/fish/config.fish")
	}
}

// becomeStamp is compared before each task, so it leaves out what the method cannot have read.
func becomeStamp(folder string) *filestamp.Stamp {
	var s filestamp.Stamp
	s.Add("/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/etc/login.defs", "/etc/environment", "/etc/default/locale",
		"/etc/locale.conf", "/etc/security/pam_env.conf")
	// pam_limits and pam-auth-update write their files on every run.
	for _, path := range append(withEntries("/etc/security/limits.d"), "/etc/security/limits.conf") {
		s.AddContent(path)
	}
	rules := []string{"/etc/sudoers", "/etc/sudoers.d", "/etc/sudoers-rs", "/etc/pam.d/sudo"}
	if !startedByPlainSudo() {
		rules = append(rules, "/etc/doas.conf", "/etc/pam.d/sudo-i", "/etc/pam.d/su", "/etc/pam.d/su-l", "/etc/pam.d/doas")
		// `sudo -i` and `su -` run the other user's profile.
		home := os.Getenv("HOME")
		s.Add("/etc/profile", home+"/.profile", home+"/.bash_profile", home+"/.bash_login", home+"/.zprofile")
		s.Add(withEntries("/etc/profile.d")...)
		s.AddIdentity(home)
		addShellFiles(&s, home, os.Getenv("SHELL"))
	}
	seen := map[string]bool{}
	for _, path := range rules {
		addWithIncludes(&s, path, seen)
	}
	// The agent has its folder and its umask from the login user's shell.
	s.AddIdentity(folder)
	if uid, err := strconv.Atoi(os.Getenv("SUDO_UID")); err == nil {
		login := nss.UserByID(uid)
		s.AddIdentity(login.Text(nss.PasswdHome))
		addShellFiles(&s, login.Text(nss.PasswdHome), login.Text(nss.PasswdShell))
	}
	return &s
}

// startedByPlainSudo reports whether sudo ran muster's command itself, and not through su or the user's shell.
func startedByPlainSudo() bool {
	_, arguments, _ := strings.Cut(os.Getenv("SUDO_COMMAND"), " ")
	return strings.HasPrefix(arguments, "-c echo "+launch.SuccessMarker)
}

// withEntries lists a folder and what it holds, since an edit in place leaves the folder as it was.
func withEntries(dir string) []string {
	paths := []string{dir}
	entries, _ := os.ReadDir(dir) // it may be a file, missing, or closed to this user
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}

// addWithIncludes adds a file or folder of sudo's or PAM's, and the others that it names.
func addWithIncludes(s *filestamp.Stamp, path string, seen map[string]bool) {
	if seen[path] {
		return
	}
	seen[path] = true
	var named []string
	if text := s.AddContent(path); text != "" {
		named = includes(text, filepath.Dir(path))
	} else {
		named = withEntries(path)[1:]
	}
	for _, other := range named {
		addWithIncludes(s, other, seen)
	}
}

// includes finds the files that sudoers or a PAM service reads rules, variables or limits from.
func includes(text, dir string) (paths []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "#include") {
			continue
		}
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t=,\"", r) })
		for i := 1; i < len(words); i++ {
			if words[i] == "pam_group.so" || words[i] == "pam_access.so" {
				paths = append(paths, "/etc/security/"+strings.TrimSuffix(words[i][len("pam_"):], ".so")+".conf")
			}
			switch words[i-1] {
			case "@include", "#include", "@includedir", "#includedir", "include", "substack",
				"env_file", "restricted_env_file", "envfile", "conffile", "conf":
				if filepath.IsAbs(words[i]) {
					paths = append(paths, filepath.Clean(words[i]))
				} else {
					paths = append(paths, filepath.Join(dir, words[i]))
				}
			}
		}
	}
	return paths
}
