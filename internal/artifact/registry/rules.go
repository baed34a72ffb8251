package registry

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// The values of pull-from-mirror that limit a mirror.
const (
	digestOnly = "digest-only"
	tagOnly    = "tag-only"
)

// location is what a registry and a mirror have in common in registries.conf.
type location struct {
	Location string
	Insecure bool
	Pull     string `toml:"pull-from-mirror"`
}

// rule is a [[registry]] table.
type rule struct {
	location
	Prefix     string
	Blocked    bool
	DigestOnly bool `toml:"mirror-by-digest-only"`
	Mirror     []location
}

// rules are in the order in which they win: the last file's first.
type rules []rule

func (s Settings) rules() (all rules, err error) {
	for _, pattern := range s.RuleFiles {
		paths, _ := filepath.Glob(pattern) // a malformed pattern matches nothing
		for _, path := range paths {
			own, err := readRules(path)
			if err != nil && !errors.Is(err, fs.ErrPermission) {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			all = append(own, all...)
		}
	}
	return all, nil
}

func readRules(path string) (rules, error) {
	var file struct {
		Registry rules
		// Registries is the format's first version.
		Registries struct{ Insecure, Block struct{ Registries []string } }
	}
	if _, err := toml.DecodeFile(path, &file); err != nil {
		return nil, err
	}
	insecure, blocked := file.Registries.Insecure.Registries, file.Registries.Block.Registries
	for _, name := range slices.Concat(insecure, blocked) {
		file.Registry = append(file.Registry, rule{
			location: location{Location: name, Insecure: slices.Contains(insecure, name)}, Blocked: slices.Contains(blocked, name),
		})
	}
	for i := range file.Registry {
		if err := file.Registry[i].settle(); err != nil {
			return nil, fmt.Errorf("the registry %q: %w", file.Registry[i].Prefix, err)
		}
	}
	return file.Registry, nil
}

// settle fills in what a rule leaves out, and refuses what would leave a mirror's use in doubt, as podman does.
func (r *rule) settle() error {
	r.Location = strings.TrimRight(r.Location, "/")
	r.Prefix = cmp.Or(strings.TrimRight(r.Prefix, "/"), r.Location)
	switch {
	case r.Pull != "":
		return errors.New("pull-from-mirror belongs in a [[registry.mirror]] table")
	case strings.Contains(r.Prefix+r.Location, "://"):
		return errors.New("leave out the http:// or https://")
	}
	for i := range r.Mirror {
		mirror := &r.Mirror[i]
		mirror.Location = strings.TrimRight(mirror.Location, "/")
		switch {
		case mirror.Location == "" || strings.Contains(mirror.Location, "://"):
			return errors.New("a mirror needs a location, without http:// or https://")
		case !slices.Contains([]string{"", "all", digestOnly, tagOnly}, mirror.Pull):
			return fmt.Errorf("pull-from-mirror is all, %s or %s, and not %q", digestOnly, tagOnly, mirror.Pull)
		case r.DigestOnly && mirror.Pull != "":
			return errors.New("set either mirror-by-digest-only or its mirrors' pull-from-mirror")
		}
	}
	return nil
}

// serves reports whether a mirror of the rule may be asked for any part of an image. That follows from how the
// task names the image, though all requests after the first are by digest.
func (r rule) serves(mirror location, ref Reference) bool {
	if r.DigestOnly || mirror.Pull == digestOnly {
		return ref.Digest != "" || ref.Locked
	}
	return mirror.Pull != tagOnly || ref.Digest == ""
}

// match returns the rule with the longest prefix of a repository, and what follows that. As in podman,
// a prefix without a port matches every port.
func (all rules) match(repository string) (best rule, rest string) {
	for _, r := range all {
		if after, ok := under(repository, r.Prefix, "/:"); ok && len(r.Prefix) > len(best.Prefix) {
			best, rest = r, after
		}
	}
	return best, rest
}

// under returns what follows prefix in name, if that is nothing or starts with one of the separators.
// A prefix such as *.example.com stands for the whole host name.
func under(name, prefix, separators string) (rest string, ok bool) {
	if domain, wild := strings.CutPrefix(prefix, "*"); wild {
		if end := strings.LastIndex(hostOf(name), domain); end >= 0 {
			prefix = name[:end+len(domain)]
		}
	}
	rest, ok = strings.CutPrefix(name, prefix)
	return rest, ok && (rest == "" || strings.Contains(separators, rest[:1]))
}
