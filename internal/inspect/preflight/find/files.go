package find

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"muster/internal/artifact/store"
	"muster/internal/artifact/web"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/download"
	"muster/internal/host/module/pip"
	"muster/internal/inspect/preflight"
	"muster/internal/run/action/artifacts"
)

// download lists a file that a module names.
func (s *search) download(named download.File) {
	file, by := artifacts.FileOf(named), s.traits.Delivery
	// Under a lock file of version 1, pip fetched for itself.
	older := s.traits.Manager == pip.Manager && s.task.Artifacts.Pinned() && !s.task.Pins.Newer()
	if older || artifacts.LeftToHost(s.task.Pins, named) {
		by = module.ByHost
	}
	w := s.file(file, by, named.Unless)
	if w.Obstacle = file.Obstacle; named.Volatile {
		w.Obstacle = "its keys, of which a lock file would keep one that has been revoked"
	}
	w.Unlockable = w.Unlockable || older && named.OnlyInNewerLocks
	w.Tolerated, w.Unlockable = w.Tolerated || named.Optional, w.Unlockable || named.Volatile
	// A locked file takes the place of whatever the host has.
	if s.task.Artifacts.Pinned() {
		w.Unless.Matches = ""
	}
	if raw, _ := s.visit.Written.Args.Get("checksum"); raw != nil && named.Checksum == "" && strings.Contains(value.Text(raw), "://") {
		if awaits, unknown := s.renderOrUnknown(raw).(value.Unknown); unknown {
			s.gap("checksum", &awaits, nil)
		}
	}
}

// file lists a download, and the list of checksums that goes with it. It returns the first.
func (s *search) file(file artifacts.File, by module.Delivery, unless module.Unless) *preflight.Want {
	reference := file.URL
	if !strings.Contains(reference, module.Hole) {
		reference = web.Reference(reference)
	}
	w, askable := s.add(store.File, reference, unless)
	switch address, err := url.Parse(strings.TrimSpace(file.URL)); {
	case !askable:
	case err != nil:
		w.Outcome = invalid(fmt.Errorf("%s is not a valid address", reference))
	case !web.IsWeb(file.URL) || file.Obstacle != "":
		w.Outcome = preflight.Outcome{Verdict: preflight.Unverified, Reason: "not supported", Detail: "only the host can ask, because of " + cmp.Or(file.Obstacle, "its scheme")}
	default:
		w.File = &file
		s.route(w, address.Host, by)
	}
	if file.ChecksumsURL != "" {
		// The list is read even when the host has the file.
		s.file(artifacts.File{FileRequest: file.Checksums(), Obstacle: file.Obstacle}, by, module.Unless{})
	}
	return w
}

// A module's result names the file that it wrote as dest, and what it found or made as path.
var (
	resultPath  = regexp.MustCompile(`^\{\{[^}]*(\.(dest|path)\b|\[['"](dest|path)['"]\])[^}]*\}\}`)
	packageFile = regexp.MustCompile(`(?i)url|\.(deb|rpm|whl)\b`)
)

// maybeFile lists an option whose start is not known, unless its template suggests a path or a package's name.
func (s *search) maybeFile(maybe download.MaybeFile) {
	option, _ := s.option(module.Names, maybe.Option)
	template := value.Text(cmp.Or(s.written(option), value.None))
	if !resultPath.MatchString(template) && (!maybe.UsuallyName || packageFile.MatchString(template)) {
		s.add(store.File, maybe.Text, module.Unless{})
	}
}

// platformFile lists the download of muster.builtin.artifact for the host's platform.
func (s *search) platformFile(a artifacts.ArtifactArgs) {
	if a.URL == "" || strings.Contains(a.URL, module.Hole) {
		s.add(store.File, cmp.Or(a.URL, module.Hole), module.Unless{})
		return
	}
	machine, err := s.machine()
	if err != nil {
		w, _ := s.add(store.File, web.Reference(a.URL), module.Unless{})
		w.Outcome = unknownPlatform(err)
		return
	}
	file, err := a.File(machine)
	if w := s.file(file, s.traits.Delivery, module.Unless{}); err != nil {
		if w.Outcome = invalid(err); a.Checksums != nil && web.IsWeb(file.URL) {
			w.Outcome = preflight.Outcome{Verdict: preflight.WrongPlatform, Detail: err.Error(), Platforms: a.Checksums.Names()}
		}
	}
}
