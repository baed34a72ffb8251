package find

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"

	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/inspect/preflight"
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

func unknownPlatform(err error) preflight.Outcome {
	return preflight.Outcome{Verdict: preflight.Unknown, Reason: "platform", Detail: err.Error()}
}

var errNoAnswer = errors.New("the host cannot be asked")

// machine returns the platform of the host that acts, which is asked at most once.
func (s *search) machine() (artifacts.Machine, error) {
	target, err := s.task.Target()
	if s.finder.assumed != nil && s.acting() != "localhost" {
		return *s.finder.assumed, nil
	} else if err != nil || s.visit.UnknownDelegate {
		return artifacts.Machine{}, cmp.Or(err, errors.New("it is not known which host acts"))
	}
	type key struct {
		host   string
		target remote.Target
	}
	target.Become = remote.Become{}
	once, _ := s.finder.machines.LoadOrStore(key{s.acting(), target}, sync.OnceValues(func() (artifacts.Machine, error) {
		if facts, _, _ := s.task.ActingVariable("ansible_architecture"); facts != nil && facts.TypeName() == (value.Unknown{}).TypeName() {
			return artifacts.Machine{}, errors.New("the host's facts could not be gathered")
		}
		machine, err := artifacts.MachineOf(s.ctx, s.task)
		if err != nil {
			err = fmt.Errorf("%w: %w", errNoAnswer, err)
		}
		return machine, err
	}))
	return once.(func() (artifacts.Machine, error))()
}
