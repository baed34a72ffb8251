// Package platform names an operating system and a CPU as Go and OCI images do.
package platform

import (
	"runtime"
	"strings"
)

// Platform is what a binary is built for.
type Platform struct{ OS, Arch string }

// Current returns the platform of this binary.
func Current() Platform { return Platform{runtime.GOOS, runtime.GOARCH} }

// FromUname reads what `uname -s` and `uname -m` print. An unknown name is kept, in lower case.
func FromUname(system, machine string) Platform {
	return Platform{strings.ToLower(system), archOf(strings.ToLower(machine))}
}

func archOf(machine string) string {
	switch {
	case machine == "x86_64":
		return "amd64"
	case machine == "aarch64":
		return "arm64"
	case strings.HasPrefix(machine, "armv"):
		return "arm"
	case len(machine) == 4 && machine[0] == 'i' && strings.HasSuffix(machine, "86"):
		return "386"
	}
	return machine
}

func (p Platform) String() string { return p.OS + "/" + p.Arch }
