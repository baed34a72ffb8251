package transport

import "golang.org/x/sys/unix"

// sendAtOnce finds the TCP socket among the first files of a child, and has it send data and acknowledgements without delay.
func sendAtOnce(pidfd uintptr) {
	for number := 3; number < 8; number++ {
		socket, err := unix.PidfdGetfd(int(pidfd), number, 0)
		if err == unix.EBADF {
			continue
		} else if err != nil {
			return
		}
		isTCP := unix.SetsockoptInt(socket, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1) == nil &&
			unix.SetsockoptInt(socket, unix.IPPROTO_TCP, unix.TCP_QUICKACK, 1) == nil
		if unix.Close(socket); isTCP {
			return
		}
	}
}
