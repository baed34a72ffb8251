// Muster runs Ansible playbooks.
package main

import (
	"os"
	"runtime"

	"muster/internal/cli"
	"muster/internal/connect/remote"
)

// ballastSize is memory that is never touched, and so costs nothing. The collector counts it as live,
// which spares a small run the many collections of a small heap.
const ballastSize = 16 << 20

func main() {
	if status, ok := remote.Helper(os.Args); ok {
		os.Exit(status)
	}
	ballast := make([]byte, ballastSize)
	status := cli.Main(os.Args)
	runtime.KeepAlive(ballast)
	os.Exit(status)
}
