package agent

import (
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// sessionPaths decide the groups, limits, environment and rights that a new privileged process gets.
// Ansible starts one for every task, so its tasks see changes to them at once.
var sessionPaths = [...]string{
	"/etc/group", "/etc/passwd", "/etc/sudoers", "/etc/sudoers.d", "/etc/doas.conf",
	"/etc/environment", "/etc/default/locale", "/etc/locale.conf", "/etc/profile", "/etc/profile.d",
	"/etc/security/limits.conf", "/etc/security/limits.d", "/etc/security/pam_env.conf",
}

type fileVersion struct {
	inode   uint64
	size    int64
	changed unix.Timespec
}

// sessionFiles notices that the agent's session is no longer what a new one would be.
type sessionFiles struct {
	once  sync.Once
	first []fileVersion
}

// changed compares the files with how they were when it was first called.
func (s *sessionFiles) changed() bool {
	now := make([]fileVersion, len(sessionPaths))
	for i, path := range sessionPaths {
		var stat unix.Stat_t
		if unix.Stat(path, &stat) == nil {
			now[i] = fileVersion{stat.Ino, stat.Size, stat.Ctim}
		}
	}
	s.once.Do(func() { s.first = now })
	return !slices.Equal(s.first, now)
}
