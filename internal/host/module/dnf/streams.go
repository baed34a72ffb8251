package dnf

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"muster/internal/host/module/rpm"
)

// streams are the modules that the repositories offer, and the host's choices among them.
type streams struct {
	// documents run to megabytes, so only those that mention a name are parsed.
	documents []string
	chosen    map[string]options
}

type moduleBuild struct {
	Name, Stream string
	Profiles     map[string]struct{ RPMs []string }
	Artifacts    struct{ RPMs []string }
}

type moduleDefaults struct {
	Module, Stream string
	Profiles       map[string][]string
}

func (c *catalog) readStreams() (*streams, error) {
	s := &streams{chosen: map[string]options{}}
	for _, r := range c.repos {
		text, err := r.metadata("modules")
		if err != nil {
			return nil, err
		}
		s.documents = append(s.documents, strings.Split(string(text), "\n---\n")...)
	}
	var choices config
	for _, path := range overlaid("*.module", "/etc/dnf/modules.d") {
		choices.read(path, func(name string, o options) { s.chosen[name] = o })
	}
	if choices.partial || overlaid("*.yaml", "/etc/dnf/modules.defaults.d") != nil {
		return nil, errors.ErrUnsupported
	}
	return s, nil
}

// documentsWith parses the documents of one kind that hold some text. ok is false if one cannot be read.
func documentsWith[T any](s *streams, kind, text string) (found []T, ok bool) {
	for _, document := range s.documents {
		if !strings.Contains(document, text) {
			continue
		}
		var outer struct {
			Document string
			Data     yaml.Node
		}
		var data T
		if yaml.Unmarshal([]byte(document), &outer) != nil || outer.Document == kind && outer.Data.Decode(&data) != nil {
			return nil, false
		}
		if outer.Document == kind {
			found = append(found, data)
		}
	}
	return found, true
}

func (s *streams) builds(name string) (builds []moduleBuild, ok bool) {
	builds, ok = documentsWith[moduleBuild](s, "modulemd", name)
	return slices.DeleteFunc(builds, func(b moduleBuild) bool { return b.Name != name }), ok
}

func (s *streams) defaults(name string) (defaults []moduleDefaults, ok bool) {
	only := streams{documents: slices.DeleteFunc(slices.Clone(s.documents), func(d string) bool { return !strings.Contains(d, "modulemd-defaults") })}
	defaults, ok = documentsWith[moduleDefaults](&only, "modulemd-defaults", name)
	return slices.DeleteFunc(defaults, func(d moduleDefaults) bool { return d.Module != name }), ok
}

// enabled returns the stream that was chosen for a module, if one was.
func (s *streams) enabled(name string) string {
	if s.chosen[name]["state"] != "enabled" {
		return ""
	}
	return s.chosen[name]["stream"]
}

// hide reports whether p is only in streams that are surely not in use.
func (s *streams) hide(p rpm.Package) bool {
	artifact := fmt.Sprintf("%s-%s:%s-%s.%s", p.Name, p.EpochOrZero(), p.Version, p.Release, p.Arch)
	builds, _ := documentsWith[moduleBuild](s, "modulemd", artifact)
	builds = slices.DeleteFunc(builds, func(b moduleBuild) bool { return !slices.Contains(b.Artifacts.RPMs, artifact) })
	return len(builds) > 0 && !slices.ContainsFunc(builds, s.mayBeInUse)
}

func (s *streams) mayBeInUse(b moduleBuild) bool {
	if stream := s.enabled(b.Name); stream != "" || s.chosen[b.Name]["state"] == "disabled" {
		return stream == b.Stream
	}
	defaults, ok := s.defaults(b.Name)
	return !ok || slices.ContainsFunc(defaults, func(d moduleDefaults) bool { return d.Stream == b.Stream })
}

// moduleSpec is NAME[:STREAM][/PROFILE].
type moduleSpec struct{ name, stream, profile string }

func parseModuleSpec(text string) (m moduleSpec) {
	text, m.profile, _ = strings.Cut(text, "/")
	m.name, m.stream, _ = strings.Cut(text, ":")
	return m
}

func (s *streams) isEnabled(m moduleSpec) bool {
	stream := s.enabled(m.name)
	return stream != "" && (m.stream == "" || m.stream == stream)
}

// members returns the packages that an enabled stream's profile asks for. ok is false when dnf has to be asked.
func (s *streams) members(m moduleSpec) (names []string, ok bool) {
	builds, _ := s.builds(m.name)
	stream, profiles := s.enabled(m.name), strings.Fields(m.profile)
	if m.profile == "" {
		defaults, _ := s.defaults(m.name)
		for _, d := range defaults {
			profiles = append(profiles, d.Profiles[stream]...)
		}
	}
	for _, b := range builds {
		for _, profile := range profiles {
			if b.Stream == stream {
				names = append(names, b.Profiles[profile].RPMs...)
			}
		}
	}
	return names, names != nil && s.isEnabled(m)
}
