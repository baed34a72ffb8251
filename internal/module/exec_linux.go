package module

import "syscall"

// detached gives a command a session of its own, which also keeps it from stopping to read the user's terminal.
// It is told to end if this process is killed and so cannot stop it.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
}
