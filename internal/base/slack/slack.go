// Package slack lets Linux end the agent's sleeps up to a millisecond late. While a Go program works, its runtime's
// monitor wakes every 70 microseconds, and that takes a fifth of an agent's CPU.
package slack

import (
	"os/exec"
	"runtime"
	"sync/atomic"
)

const wide = 1_000_000 // nanoseconds

// original is the timer slack that the process started with, once Widen has changed that.
var original atomic.Int64

// Start starts cmd with the slack that this process was given. All that the agent runs must start here,
// since a program inherits the slack of the thread that starts it.
func Start(cmd *exec.Cmd) error {
	if was := original.Load(); was > 0 {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		setOwn(was)
		defer setOwn(wide)
	}
	return cmd.Start()
}
