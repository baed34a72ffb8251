package wire

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// widePipe holds several chunks. Pipes count against a per-user limit, so only those that carry streams grow.
const widePipe = 512 << 10

// widen grows a pipe, so that its two ends wake each other less often. It leaves anything else alone.
func widen(pipe any) {
	if raw := rawConn(pipe); raw != nil {
		_ = raw.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, widePipe) })
	}
}

func rawConn(file any) syscall.RawConn {
	conn, ok := file.(syscall.Conn)
	if !ok {
		return nil
	}
	raw, _ := conn.SyscallConn()
	return raw
}

// splice moves up to size bytes between non-blocking pipes without copying them, and returns how many.
// It stops at any error, which the caller meets again when it copies the rest.
func splice(to, from any, size int) (moved int) {
	source, target := rawConn(from), rawConn(to)
	if source == nil || target == nil {
		return 0
	}
	_ = source.Read(func(in uintptr) bool {
		starved := false
		err := target.Write(func(out uintptr) bool {
			for starved = false; moved < size; {
				n, err := unix.Splice(int(in), nil, int(out), nil, size-moved, unix.SPLICE_F_NONBLOCK)
				if n > 0 {
					moved += int(n)
					continue
				} else if err != unix.EAGAIN {
					break
				}
				// The error does not say which side to wait for.
				sides := []unix.PollFd{{Fd: int32(in), Events: unix.POLLIN}, {Fd: int32(out), Events: unix.POLLOUT}}
				if _, err := unix.Poll(sides, 0); err != nil {
					break
				}
				if starved = sides[0].Revents == 0; starved || sides[1].Revents == 0 {
					return starved
				}
			}
			return true
		})
		return err != nil || !starved
	})
	return moved
}
