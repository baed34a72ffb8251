package transport

import (
	"bytes"
	"io"
	"os"
)

// Hurry takes three pauses of 40 ms out of a login. In each, one side holds back a small packet until the last is
// acknowledged, and the other holds back that acknowledgement. ssh has no option against it, and itself turns the
// holding back off only after the login. The returned writer is to be given what ssh says with -v.
func Hurry(ssh *os.Process) io.Writer { return hurrier{ssh} }

type hurrier struct{ ssh *os.Process }

func (h hurrier) Write(steps []byte) (int, error) {
	// The second is the server's list of its keys, to which ssh has nothing to reply.
	if bytes.Contains(steps, []byte("Connection established")) || bytes.Contains(steps, []byte("client_input_global_request")) {
		_ = h.ssh.WithHandle(sendAtOnce) // where that is not allowed, the login only takes its usual time
	}
	return len(steps), nil
}
