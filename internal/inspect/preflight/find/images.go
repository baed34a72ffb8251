package find

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/artifact/store"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/images"
	"muster/internal/inspect/preflight"
	"muster/internal/py/shellwords"
	"muster/internal/run/action/artifacts"
)

// pull lists an image that a module names.
func (s *search) pull(named images.Pull) {
	if s.awaits != nil {
		w, _ := s.add(store.Image, named.Name, module.Unless{})
		w.Outcome = preflight.Outcome{Verdict: preflight.Unknown, Awaits: s.awaits}
		return
	}
	pull, err := artifacts.PullOf(named)
	s.image(pull, err, module.Unless{})
}

// image lists a pull, whose name has the given fault, if any.
func (s *search) image(pull artifacts.Pull, fault error, unless module.Unless) *preflight.Want {
	name := pull.Reference.String()
	if fault != nil {
		name = pull.Name
	}
	w, askable := s.add(store.Image, name, unless)
	w.Obstacle = pull.Obstacle
	maker, made := s.maker(name)
	switch {
	case made && (maker.condition == nil || s.condition != nil && *maker.condition == *s.condition):
		w.Outcome = preflight.Outcome{Verdict: preflight.Made, Awaits: &maker.task}
	case !askable:
		w.Served = w.Outcome.Verdict == preflight.Unknown && pull.Obstacle == "" && s.task.Artifacts.Pinned()
	case fault != nil:
		w.Outcome = invalid(fault)
	default:
		if s.askFor(w, pull); made {
			w.Otherwise = &preflight.Outcome{Verdict: preflight.Unknown, Reason: "may be made", Awaits: &maker.task}
		}
	}
	return w
}

func (s *search) askFor(w *preflight.Want, pull artifacts.Pull) {
	machine, err := s.machine()
	if pull.Platform == "" && err != nil {
		w.Outcome = unknownPlatform(err)
		return
	}
	if strings.Contains(pull.Platform, module.Hole) {
		w.Outcome = preflight.Outcome{Verdict: preflight.Unknown, Reason: "platform", Awaits: cmp.Or(s.awaits, new(s.itself()))}
		return
	}
	request, err := pull.Request(machine)
	if err != nil {
		w.Outcome = invalid(err)
		return
	}
	by := s.traits.Delivery
	if w.Image, w.Ref = &request, request.Ref(); pull.Obstacle != "" {
		by = module.ByHost
	}
	if pull.MayBeBuilt && s.predatesLock(w.Ref) {
		by, w.Unlockable = module.ByHost, true
	}
	s.route(w, pull.Reference.Host(), by)
	w.MayBeHandedOn = !pull.Runs && (pull.Platform == "" || s.task.Eval.Touched().Has(value.CPU))
	if !pull.Always {
		w.Unless.Succeeds = inspectCommand(pull)
	}
	loader, loaded := s.maker(anyImage)
	switch {
	case loaded && !pull.Always:
		w.Otherwise = &preflight.Outcome{Verdict: preflight.Unknown, Reason: "may be loaded", Awaits: &loader.task}
	case !w.Served && pull.Place.Runtime == images.Podman && !strings.Contains(pull.Name, pull.Reference.Host()):
		w.Otherwise = &preflight.Outcome{Verdict: preflight.Unverified, Reason: "short name", Detail: "it is not at docker.io, but the host may search other registries"}
	}
}

// inspectCommand returns the command that asks a runtime for an image. podman is not asked before it has made its store.
func inspectCommand(pull artifacts.Pull) string {
	place, name := pull.Place, shellwords.Quote(pull.Name)
	program := func(usual string, options ...string) string {
		words, _ := shellwords.Split(cmp.Or(place.Executable, usual)) // one that does not split is not found either
		return shellwords.Join(slices.Concat(pull.Through, words, options))
	}
	docker := program("docker", module.When(place.Socket != "", "--host", place.Socket)...) + " image inspect -- " + name
	podman := "{ test -d /var/lib/containers/storage/overlay-images || test -d /var/lib/containers/storage/vfs-images || " +
		"test -d ~/.local/share/containers/storage; } && " + program("podman") + " image exists -- " + name
	ctr := program("ctr", slices.Concat(module.When(place.Socket != "", "--address", place.Socket), module.When(place.Namespace != "", "--namespace", place.Namespace))...) +
		" images list --quiet | grep -qxF -- " + shellwords.Quote(pull.Reference.String())
	if strings.HasSuffix(place.Executable, "buildah") {
		podman = strings.Replace(podman, " image exists -- ", " inspect --type image -- ", 1)
	}
	switch place.Runtime {
	case images.Docker:
		return docker
	case images.Podman:
		return podman
	case images.Containerd:
		return ctr
	}
	return docker + " || { " + podman + "; } || " + ctr
}
