// Muster runs Ansible playbooks.
package main

import (
	"os"

	"muster/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args))
}
