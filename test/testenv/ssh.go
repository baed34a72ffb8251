package testenv

import (
	"path/filepath"
	"testing"
)

// FakeSSH returns a program for ansible_ssh_executable that makes this machine the host, with a home folder of its own.
// If the variable SENT names a file, all that the controller sends is added to it.
func FakeSSH(t testing.TB) string {
	t.Helper()
	home := t.TempDir()
	path := filepath.Join(home, "ssh")
	WriteFile(t, path, `#!/bin/sh
export HOME='`+home+`' SHELL=/bin/sh
cd
for last; do :; done
[ -n "$SENT" ] || exec /bin/sh -c "$last"
tee -a "$SENT" | /bin/sh -c "$last"
`)
	return path
}
