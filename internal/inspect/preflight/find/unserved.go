package find

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/artifact/cmdline"
	"muster/internal/artifact/lockfile"
	"muster/internal/base/fqcn"
	"muster/internal/host/module"
	"muster/internal/inspect/preflight"
	"muster/internal/run/action/pymodule"
)

// unserved notes that the task fetches something which has no reference to check. why completes "because of".
func (s *search) unserved(what, why string, unless module.Unless) *preflight.Want {
	w := &preflight.Want{
		Task: s.task.Event, Host: s.task.Host, Condition: s.condition, Tolerated: s.visit.Tolerated, Secrets: s.secrets, Unless: unless, Obstacle: why,
	}
	if w.Reference = what; unless.HasHole() {
		w.Condition = cmp.Or(w.Condition, s.pathAwaits)
	}
	w.Target, _ = s.task.Target() // a host that cannot be asked is taken to need it
	s.needs = append(s.needs, w)
	return w
}

func (s *search) unservedCommand(m cmdline.Mention, unless module.Unless) {
	what, why := "something", "the command `"+m.Reference+"`, which fetches by its own rules"
	if m.Verb == cmdline.Install {
		what, why = "packages", "the command `"+m.Reference+"`, whose packages muster does not record"
	}
	w := s.unserved(what, why, unless)
	if w.Tolerated = w.Tolerated || m.Tolerated; m.Conditional {
		w.Condition = cmp.Or(w.Condition, new(s.itself()))
	}
}

// otherManagers install packages by name, in ways that muster cannot stand in for.
var otherManagers = []string{"apk", "pacman", "zypper"}

func isOtherManager(action string) bool {
	_, name, _ := fqcn.Split(action)
	return slices.Contains(otherManagers, name)
}

func (s *search) otherManager(action string) {
	if state := s.args.Text("state"); state != "absent" && state != "removed" {
		_, name, _ := fqcn.Split(action)
		w := s.unserved("packages", "the package manager "+name+", whose packages muster does not record", module.Unless{})
		// A package that is given by its URL needs a repository only for what it depends on.
		var named pymodule.PackageArgs
		if module.BindKnown(s.args, &named) == nil && len(s.wants) > 0 && len(s.wants) == len(named.Names) {
			w.Condition = cmp.Or(w.Condition, new(s.itself()))
		}
	}
}

// assumedPackages stands for the packages of a platform that no host has, which only the lock can tell of.
func (s *search) assumedPackages() {
	platform, _ := s.finder.assumed.Platform() // it was made from one
	names := []string{s.finder.assumed.Architecture, platform[strings.IndexByte(platform, '/')+1:]}
	if lock := s.task.Pins.Lock; lock == nil || !slices.ContainsFunc(lock.Notes(lockfile.Source), func(n lockfile.Note) bool {
		return slices.Contains(names, n.Scope[strings.LastIndexByte(n.Scope, '-')+1:])
	}) {
		s.unserved("packages for "+platform, "that platform, on a connected host of which --record-lock has to run", module.Unless{})
	}
}
