// Package loopback lets a program on the host fetch from the agent.
package loopback

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Listen opens a port on 127.0.0.1 for root and the agent's own user, since what is served may be private.
// It also admits the users whose IDs are given.
func Listen(others ...string) (net.Listener, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	return ownListener{listener, append(others, "0", strconv.Itoa(os.Geteuid()))}, err
}

type ownListener struct {
	net.Listener
	users []string
}

func (l ownListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		sockets, err := os.ReadFile("/proc/net/tcp")
		if err != nil {
			conn.Close()
			return nil, fmt.Errorf("cannot tell who is connecting: %w", err)
		}
		owner := socketOwner(string(sockets), conn.RemoteAddr().(*net.TCPAddr).Port, conn.LocalAddr().(*net.TCPAddr).Port)
		if slices.Contains(l.users, owner) {
			return conn, nil
		}
		conn.Close()
	}
}

// socketOwner returns the user of the established socket between two ports of 127.0.0.1, or "".
func socketOwner(sockets string, from, to int) string {
	const established = "01"
	for line := range strings.Lines(sockets) {
		columns := strings.Fields(line)
		// The kernel prints addresses in the machine's byte order.
		for _, loopback := range []string{"0100007F", "7F000001"} {
			if len(columns) > 7 && columns[3] == established &&
				columns[1] == fmt.Sprintf("%s:%04X", loopback, from) && columns[2] == fmt.Sprintf("%s:%04X", loopback, to) {
				return columns[7]
			}
		}
	}
	return ""
}
