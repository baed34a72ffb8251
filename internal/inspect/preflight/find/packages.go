package find

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"muster/internal/artifact/store"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/depot"
	"muster/internal/host/module/pip"
	"muster/internal/inspect/preflight"
	"muster/internal/run/action/managers"
	"muster/internal/run/action/packages"
	"muster/internal/run/engine/rehearsal"
)

// sources is what the tasks so far have done to a host's repositories.
type sources struct {
	// added holds the text of new ones, by manager.
	added map[string][]string
	// changed is a task that may have done what muster cannot follow, and installed one that may have installed anything.
	changed, installed *value.Unknown
	newKeys            bool
	pip                pipSources
}

// These find the tasks that may bear on what a later one can install, in a module's name followed by its arguments.
var (
	touchesKeys    = pattern(`keyring|trusted\.gpg|/etc/pki|\bgpg\b|apt[-_]key|rpm_key|--import`)
	touchesSources = pattern(`/etc/apt/(sources|preferences)|yum\.repos\.d|/etc/dnf|apt-(add-)?repository|config[-_]manager|copr|rhsm|subscription|` +
		`\b(apt|apt-get|aptitude) .*\bupdate\b|\b(dnf|yum) .*\bmodule\b|[-'" ](release|repo|repos)[-'" ]|@[\w.+-]+:`)
	mayInstall = pattern(`^script |\b(apt|apt-get|dnf|yum) .*install\b|\bdpkg .*(-i|--install)|\brpm .*(-[iU]|--install)|\| *(sudo .*)?(ba)?sh\b|\.(deb|rpm)\b`)
)

// pattern compiles at the first use, and not at each start of muster.
func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

// bearsOnSources picks the modules that name no artifact, and yet may change a host's repositories.
func bearsOnSources(action string) bool {
	_, name, _ := fqcn.Split(action)
	return touchesSources().MatchString(name) ||
		slices.Contains([]string{"blockinfile", "copy", "file", "ini_file", "lineinfile", "replace", "template"}, name)
}

// sourcesOf returns the record of the host that acts. The caller holds the lock.
func (f *Finder) sourcesOf(v *rehearsal.Visit) *sources {
	host := cmp.Or(v.DelegateTo, v.Host)
	if f.sources[host] == nil {
		f.sources[host] = &sources{added: map[string][]string{}}
	}
	return f.sources[host]
}

// noteSourceChanges follows the search of a task, whose own packages it does not concern.
func (f *Finder) noteSourceChanges(v *rehearsal.Visit) {
	_, text, _ := fqcn.Split(v.Action.Name)
	for name, given := range cmp.Or(v.Task.Args, v.Written.Args).Fields() {
		if name != "content" && name != "block" && name != "url" {
			text += " " + value.Text(given) + " "
		}
	}
	task := &value.Unknown{Task: v.Event.Name, Pos: v.Event.Pos}
	f.mu.Lock()
	defer f.mu.Unlock()
	s := f.sourcesOf(v)
	s.pip.note(v, text)
	if mayInstall().MatchString(text) {
		s.installed = cmp.Or(s.installed, task)
	}
	if s.installed != nil || touchesSources().MatchString(text) && !strings.HasSuffix(v.Action.Name, "_repository") || strings.HasPrefix(text, "rhsm") {
		s.changed = cmp.Or(s.changed, task)
	}
	s.newKeys = s.newKeys || s.changed != nil || touchesKeys().MatchString(text)
}

func (s *search) newSource(source depot.NewSource) {
	s.finder.mu.Lock()
	defer s.finder.mu.Unlock()
	known := s.finder.sourcesOf(s.visit)
	if known.newKeys = true; source.Text == "" || strings.Contains(source.Text, module.Hole) || s.visit.Fault != nil {
		known.changed = cmp.Or(known.changed, new(s.itself()))
	} else if !slices.Contains(known.added[source.Manager], source.Text) {
		known.added[source.Manager] = append(known.added[source.Manager], source.Text)
	}
}

// anyManager lists the packages of the `package` module as the module of the host's manager would.
func (s *search) anyManager() {
	if s.finder.assumed != nil {
		s.assumedPackages()
		return
	} else if s.visit.UnknownDelegate {
		return
	}
	task := *s.task
	task.Args = s.args.Copy()
	name, err := managers.PackageModule(s.ctx, &task)
	if err != nil {
		s.gap("packages", nil, err)
		return
	}
	found, _, _ := task.Content.ResolveAction(name, nil) // PackageModule has
	traits := task.TraitsOf(found)
	if traits.Manager == "" {
		s.otherManager(found.Name)
	}
	for _, named := range traits.Artifacts(task.Args) {
		if wanted, ok := named.(depot.Wanted); ok {
			s.packages(wanted)
		}
	}
}

// packages lists each package of a task, or the manager's indexes if it names none.
func (s *search) packages(wanted depot.Wanted) {
	if wanted.Manager == pip.Manager {
		if wanted.Specs = s.pipSpecs(wanted); len(wanted.Specs) == 0 {
			return
		}
	}
	if s.finder.assumed != nil {
		s.assumedPackages()
		return
	}
	call := &preflight.PackageCall{Call: depot.Call{Wanted: wanted}}
	call.Specs = slices.DeleteFunc(slices.Clone(wanted.Specs), func(spec string) bool { return strings.Contains(spec, module.Hole) })
	s.finder.mu.Lock()
	known := *s.finder.sourcesOf(s.visit)
	call.Added, call.NewKeys = slices.Clone(known.added[wanted.Manager]), known.newKeys
	s.finder.mu.Unlock()

	held := s.task.Pins.Lock != nil && s.task.Pins.Lock.HasPackages(wanted.Manager)
	var err error
	call.Depot, err = packages.For(s.task, wanted.Manager, held)
	if call.Env, call.Unsettled = knownOf(s.task.Env), known.changed; held && !s.task.Pins.Adds {
		call.Unsettled = known.installed
	}
	if wanted.Manager == pip.Manager {
		s.forPip(call, known.pip)
	}
	kind, specs := store.Package, wanted.Specs
	if len(specs) == 0 {
		kind, specs = store.Index, []string{"indexes"}
	}
	for _, spec := range specs {
		w, askable := s.add(kind, wanted.Manager+" "+spec, module.Unless{})
		w.Unlockable, w.Served, w.Manager, w.Recorded = true, call.Depot != nil && !call.Depot.OnlyFiles, wanted.Manager, held
		switch {
		case !askable:
		case held && s.task.ForcePython && !s.task.Pins.Adds:
			w.Outcome = preflight.Outcome{Verdict: preflight.Missing, Reason: "not supported", Detail: "locked packages cannot be served under --modules=python"}
		case err != nil:
			w.Outcome = preflight.Outcome{Verdict: preflight.Unverified, Reason: "unreachable", Detail: err.Error()}
		case s.visit.UnknownDelegate:
			w.Outcome = preflight.Outcome{Verdict: preflight.Unknown, Reason: "delegate", Awaits: s.visit.Awaits}
		default:
			w.Package = &preflight.Package{PackageCall: call, Place: max(slices.Index(call.Specs, spec), 0)}
		}
	}
}
