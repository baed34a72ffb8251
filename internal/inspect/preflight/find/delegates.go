package find

import (
	"cmp"
	"slices"

	"muster/internal/artifact/store"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/inspect/preflight"
	"muster/internal/run/action/artifacts"
)

// audience is the hosts of one platform for which a delegate acts.
type audience struct {
	platform string
	hosts    []string
}

// audiences returns nothing for a task that is not delegated, and leaves out the hosts whose facts were not gathered.
func (s *search) audiences() (all []audience) {
	if s.task.DelegateTo == "" && !s.visit.UnknownDelegate {
		return nil
	}
	for _, h := range s.visit.For {
		machine := artifacts.Machine{System: h.Facts().Text("ansible_system"), Architecture: h.Facts().Text("ansible_architecture")}
		if s.finder.assumed != nil && h.Name != "localhost" {
			machine = *s.finder.assumed
		}
		platform, err := machine.Platform()
		if err != nil || machine.System == "" || machine.Architecture == "" {
			continue
		}
		i := slices.IndexFunc(all, func(a audience) bool { return a.platform == platform })
		if i < 0 {
			i, all = len(all), append(all, audience{platform: platform})
		}
		all[i].hosts = append(all[i].hosts, h.Name)
	}
	return all
}

// forHosts lists what a delegate fetches under the platforms of the hosts that it acts for.
func (s *search) forHosts(wants []*preflight.Want) (listed []*preflight.Want) {
	audiences := s.audiences()
	for _, w := range wants {
		own := len(audiences) == 0 || w.Kind != store.File && w.Kind != store.Git
		if own {
			listed = append(listed, w)
		}
		for _, a := range audiences {
			theirs := *w
			theirs.Host, theirs.HostPlatform = a.hosts[0], a.platform
			if !own || s.pullsAnotherPlatform(&theirs, a) {
				listed = append(listed, &theirs)
			}
		}
	}
	return listed
}

// pullsAnotherPlatform notes an image that is not for the audience's platform, and makes the want ask for the one that is.
func (s *search) pullsAnotherPlatform(w *preflight.Want, a audience) bool {
	if w.Image == nil || !w.MayBeHandedOn || w.Platform == a.platform {
		return false
	}
	s.foreign = append(s.foreign, preflight.ForeignPull{Want: new(*w), Delegate: s.acting(), Hosts: a.hosts})
	request := *w.Image
	request.Platform = a.platform
	w.Image, w.Ref, w.Unless = &request, request.Ref(), module.Unless{}
	w.Condition = cmp.Or(w.Condition, &value.Unknown{Task: "whether the image is handed on to the hosts", Pos: s.task.Event.Pos})
	return true
}
