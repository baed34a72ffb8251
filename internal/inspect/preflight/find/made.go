package find

import (
	"cmp"
	"slices"

	"muster/internal/artifact/registry"
	"muster/internal/base/value"
	"muster/internal/host/module/images"
	"muster/internal/inspect/preflight"
)

// madeImage is an image on a host, or in its registry when the host is empty.
type madeImage struct{ host, name string }

// maker is the task that makes an image, and what decides whether it does, if anything.
type maker struct {
	task      value.Unknown
	condition *value.Unknown
}

// anyImage stands for the images of an archive, whose names are not known.
const anyImage = "*"

func (s *search) acting() string { return cmp.Or(s.task.DelegateTo, s.task.Host) }

func (s *search) maker(name string) (maker, bool) {
	s.finder.mu.Lock()
	defer s.finder.mu.Unlock()
	if task, made := s.finder.made[madeImage{s.acting(), name}]; made {
		return task, true
	}
	task, pushed := s.finder.made[madeImage{"", name}]
	return task, pushed
}

func (s *search) noteMade(image images.Made) {
	made := madeImage{s.acting(), anyImage}
	if reference, err := registry.Parse(image.Name); err == nil {
		made.name = reference.String()
	}
	if image.Pushed {
		made.host = ""
	}
	s.finder.mu.Lock()
	defer s.finder.mu.Unlock()
	if earlier, known := s.finder.made[made]; !known || earlier.condition != nil {
		s.finder.made[made] = maker{s.itself(), s.condition}
	}
}

// hasImage reports whether an earlier task, or an earlier part of this one, pulls or makes an image.
func (s *search) hasImage(name string) bool {
	reference, err := registry.Parse(name)
	if err != nil {
		return false
	}
	if _, made := s.maker(reference.String()); made {
		return true
	}
	s.finder.mu.Lock()
	defer s.finder.mu.Unlock()
	return slices.ContainsFunc(slices.Concat(s.finder.wants[s.task.Host], s.wants), func(w *preflight.Want) bool { return w.Reference == reference.String() })
}
