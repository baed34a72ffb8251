// Muster runs Ansible playbooks.
package main

import (
	"os"

	"muster/internal/cli"
	"muster/internal/remote"
)

func main() {
	if status, ok := remote.Helper(os.Args); ok {
		os.Exit(status)
	}
	os.Exit(cli.Main(os.Args))
}
