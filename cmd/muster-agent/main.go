// Command muster-agent is what muster installs and runs on hosts.
package main

import (
	"os"

	"muster/internal/host/agent"
)

func main() { os.Exit(agent.Main(os.Args)) }
