package images

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/host/module"
)

// Pull is an image that a module's arguments ask for.
type Pull struct {
	// Name is as the task gives it, with its tag.
	Name string
	// Platform is empty for the host's own.
	Platform string
	// Always asks the registry even when the host has an image of that name.
	Always bool
	// Runs says that the task makes a container of it, where it is pulled.
	Runs  bool
	Place Place
	// Through is as in Runner.
	Through []string

	Username, Password string
	Insecure           bool
	// AuthFile is a file of credentials on the host.
	AuthFile string
	// Obstacle is why only the task's own host can pull, if so.
	Obstacle string
}

// Made is an image that a call builds or tags, so that a later task needs no registry for it.
type Made struct {
	// Name is empty for the images of an archive, whose names are not known.
	Name string
	// Pushed says that the image is then in its registry, for every host.
	Pushed bool
}

// Tagged adds a tag or a digest to a name that has none.
func Tagged(name, tag string) string {
	switch {
	case strings.ContainsAny(name[strings.LastIndexByte(name, '/')+1:], ":@"):
		return name
	case tag == "" && strings.Contains(name, module.Hole):
		return name
	case strings.HasPrefix(tag, "sha256:"):
		return name + "@" + tag
	}
	return name + ":" + cmp.Or(tag, "latest")
}

// IsLocalName picks out an image's ID, and podman's names for what is not in a registry.
func IsLocalName(name string) bool {
	first, _, _ := strings.Cut(name, ":")
	transports := []string{"sha256", "dir", "oci", "oci-archive", "docker-archive", "docker-daemon", "containers-storage"}
	return slices.Contains(transports, first) || len(first) >= 12 && strings.Trim(first, "0123456789abcdef") == "" ||
		strings.HasPrefix(name, "localhost/")
}
