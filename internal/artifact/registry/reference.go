package registry

import (
	"fmt"
	"slices"
	"strings"

	"github.com/containerd/platforms"
	"github.com/google/go-containerregistry/pkg/name"

	"muster/internal/artifact/origin"
	"muster/internal/artifact/store"
)

const dockerHub = "docker.io"

// Reference names an image in full. It has a tag, a digest or both.
type Reference struct {
	// Repository includes the registry, as docker.io/library/nginx does.
	Repository, Tag, Digest string
	// Locked says that a lock file gives the tag's digest, so a mirror that is only for digests may serve it too.
	Locked bool
}

// Parse completes a name as Docker does. Its errors are *origin.Error.
func Parse(text string) (Reference, error) {
	rest, digest, pinned := strings.Cut(strings.TrimPrefix(strings.TrimSpace(text), "docker://"), "@")
	if pinned && !store.IsDigest(digest) {
		return Reference{}, invalid("%q is not an image reference: a digest is sha256: and 64 digits", text)
	}
	tag, err := name.NewTag(rest)
	if err != nil || strings.HasSuffix(rest, ":") {
		return Reference{}, invalid("%q is not an image reference of the form [REGISTRY/]NAME[:TAG][@DIGEST]", text)
	}
	ref := Reference{Repository: shortHost(tag.RegistryStr()) + "/" + tag.RepositoryStr(), Tag: tag.TagStr(), Digest: digest}
	if pinned && !strings.HasSuffix(rest, ":"+ref.Tag) {
		ref.Tag = ""
	}
	return ref, nil
}

func shortHost(host string) string {
	if host == name.DefaultRegistry {
		return dockerHub
	}
	return host
}

func invalid(format string, args ...any) error {
	return &origin.Error{Problem: origin.Invalid, Err: fmt.Errorf(format, args...)}
}

// Host returns the registry, with its port.
func (r Reference) Host() string { return hostOf(r.Repository) }

func hostOf(repository string) string {
	host, _, _ := strings.Cut(repository, "/")
	return host
}

func (r Reference) String() string {
	text := r.Repository
	if r.Tag != "" {
		text += ":" + r.Tag
	}
	if r.Digest != "" {
		text += "@" + r.Digest
	}
	return text
}

// Platform returns the usual spelling of OS/ARCH[/VARIANT], or of an architecture alone, which means Linux.
// It also takes what `uname -m` prints: aarch64 is linux/arm64, and armv7l is linux/arm/v7.
func Platform(text string) (string, error) {
	parts := strings.Split(strings.ToLower(text), "/")
	if len(parts) == 1 {
		parts = []string{"linux", parts[0]}
	}
	if version, ok := strings.CutPrefix(parts[1], "armv"); ok && version != "" && len(parts) == 2 {
		parts = []string{parts[0], "arm", "v" + version[:1]}
	} else if slices.Contains([]string{"i486", "i586", "i686"}, parts[1]) {
		parts[1] = "386"
	}
	parsed, err := platforms.Parse(strings.Join(parts, "/"))
	if err != nil {
		return "", invalid("%q is not a platform such as linux/amd64 or linux/arm/v7", text)
	}
	return platforms.Format(platforms.Normalize(parsed)), nil
}

// choose returns the position of the best of the offered platforms, by containerd's rules: the exact one,
// else an older variant, else the 32-bit relative. Among equals the first wins.
func choose(wanted string, offered []platforms.Platform) (int, error) {
	parsed, err := platforms.Parse(wanted)
	if err != nil {
		return 0, invalid("%q is not a platform", wanted)
	}
	matcher, best := platforms.Only(parsed), -1
	var names []string
	for i, p := range offered {
		if matcher.Match(p) && (best < 0 || matcher.Less(p, offered[best])) {
			best = i
		}
		// Attestations are listed as unknown/unknown.
		if p.OS != "unknown" && p.OS != "" {
			names = append(names, platforms.Format(platforms.Normalize(p)))
		}
	}
	if best >= 0 {
		return best, nil
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return 0, &origin.Error{
		Problem: origin.WrongPlatform, Platforms: names,
		Err: fmt.Errorf("it has no manifest for %s, only for [%s]", wanted, strings.Join(names, ", ")),
	}
}
