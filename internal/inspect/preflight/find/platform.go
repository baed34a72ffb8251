package find

import (
	"cmp"
	"strings"

	"muster/internal/base/value"
	"muster/internal/run/action/artifacts"
)

// machineFor returns what a host of a platform, as registry.Platform spells it, would say about itself.
func machineFor(platform string) artifacts.Machine {
	system, cpu, _ := strings.Cut(platform, "/")
	name := map[string]string{
		"amd64": "x86_64", "arm64": "aarch64", "386": "i386", "arm/v7": "armv7l", "arm/v6": "armv6l", "arm/v5": "armv5tel",
	}[cpu]
	return artifacts.Machine{System: strings.ToUpper(system[:1]) + system[1:], Architecture: cmp.Or(name, cpu)}
}

func factsOf(m artifacts.Machine) *value.Dict {
	bits := "64"
	if m.Architecture == "i386" || strings.HasPrefix(m.Architecture, "armv") {
		bits = "32"
	}
	facts := value.NewDict().Set("system", value.String(m.System)).Set("userspace_bits", value.String(bits))
	for _, name := range []string{"architecture", "machine", "userspace_architecture"} {
		facts.Set(name, value.String(m.Architecture))
	}
	return facts
}
