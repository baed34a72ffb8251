package slack

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"muster/internal/base/smallfile"
)

// Widen comes before any program is started. Only root may set another thread's slack.
func Widen() {
	was, err := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
	if err != nil || was <= 0 || was >= wide || os.Geteuid() != 0 {
		return
	}
	original.Store(int64(was))
	for _, thread := range smallfile.Names("/proc/self/task") {
		fd, err := unix.Open("/proc/"+thread+"/timerslack_ns", unix.O_WRONLY|unix.O_CLOEXEC, 0)
		if err != nil {
			return
		}
		_, _ = unix.Write(fd, []byte(strconv.Itoa(wide))) // a container may forbid it, which costs only CPU
		_ = unix.Close(fd)
	}
}

func setOwn(nanoseconds int64) { _ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(nanoseconds), 0, 0, 0) }
