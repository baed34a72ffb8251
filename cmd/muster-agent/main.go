// Command muster-agent is what muster installs and runs on hosts.
//
// It runs on one processor, so the runtime need not read the limits of its cgroup.
//
//go:debug containermaxprocs=0
//go:debug updatemaxprocs=0
package main

import (
	"os"

	"muster/internal/host/agent"
)

func main() { os.Exit(agent.Main(os.Args)) }
