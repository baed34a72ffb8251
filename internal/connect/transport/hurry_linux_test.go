package transport

import (
	"io"
	"os"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"
)

func TestHurryReachesTheChildsSocket(t *testing.T) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	file := os.NewFile(uintptr(socket), "socket")
	defer file.Close()
	child := exec.CommandContext(t.Context(), "sleep", "600")
	child.ExtraFiles = []*os.File{os.Stdin, nil, file}
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	allowed := false
	_ = child.Process.WithHandle(func(pidfd uintptr) {
		copied, err := unix.PidfdGetfd(int(pidfd), 0, 0)
		allowed = err == nil && unix.Close(copied) == nil
	})
	for _, step := range []struct {
		said string
		want bool
	}{{"debug1: Connecting to web1 port 22.\r\n", false}, {"debug1: Connection established.\r\n", allowed}} {
		if _, err := io.WriteString(Hurry(child.Process), step.said); err != nil {
			t.Fatal(err)
		}
		if on, err := unix.GetsockoptInt(socket, unix.IPPROTO_TCP, unix.TCP_NODELAY); err != nil || on != 0 != step.want {
			t.Errorf("after %q, TCP_NODELAY is %d (%v)", step.said, on, err)
		}
	}
}
