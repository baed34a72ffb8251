package testenv

import (
	"fmt"
	"net"
	"os"
	"runtime"
	"sync"

	"golang.org/x/sys/unix"
)

func listenIn(namespace string, port int) (listener net.Listener, err error) {
	file, err := os.Open(namespace)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var entered sync.WaitGroup
	entered.Go(func() {
		own, openErr := os.Open("/proc/self/ns/net")
		if err = openErr; err != nil {
			return
		}
		defer own.Close()
		runtime.LockOSThread()
		if err = unix.Setns(int(file.Fd()), unix.CLONE_NEWNET); err == nil {
			listener, err = net.Listen("tcp4", fmt.Sprint(":", port))
		}
		// The lab ends every process that it finds in its namespace.
		if unix.Setns(int(own.Fd()), unix.CLONE_NEWNET) == nil {
			runtime.UnlockOSThread()
		}
	})
	entered.Wait()
	return listener, err
}
