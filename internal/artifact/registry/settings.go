package registry

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"muster/internal/artifact/origin"
	"muster/internal/project/config"
)

// Settings say how registries are reached.
type Settings struct {
	// PullSecret is an auth file that has to exist. It is read before AuthFiles, which need not.
	PullSecret string
	AuthFiles  []string
	// CertDirs hold a folder for each registry, as /etc/docker/certs.d does.
	CertDirs []string
	// Insecure registries may use plain HTTP or any certificate. Those on the loopback address always may.
	Insecure []string
	// Mirrors holds REGISTRY=MIRROR pairs, in which either side may have a path.
	Mirrors []string
	// RuleFiles are patterns for files in the format of containers-registries.conf(5). A later file wins.
	RuleFiles []string
}

// SettingsFrom joins muster's settings to the files in which Docker and podman keep theirs.
func SettingsFrom(m config.Muster) Settings {
	user := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), config.ExpandPath("~/.config")), "containers")
	runtime := fmt.Sprintf("/run/containers/%d", os.Getuid())
	if dir := os.Getenv("XDG_RUNTIME_DIR"); dir != "" {
		runtime = filepath.Join(dir, "containers")
	}
	s := Settings{
		PullSecret: m.PullSecret, Insecure: m.InsecureRegistries, Mirrors: m.RegistryMirrors,
		AuthFiles: []string{
			cmp.Or(os.Getenv("REGISTRY_AUTH_FILE"), filepath.Join(runtime, "auth.json")), filepath.Join(user, "auth.json"),
			filepath.Join(cmp.Or(os.Getenv("DOCKER_CONFIG"), config.ExpandPath("~/.docker")), "config.json"),
		},
		CertDirs: []string{filepath.Join(user, "certs.d"), "/etc/containers/certs.d", "/etc/docker/certs.d"},
		RuleFiles: []string{
			"/etc/containers/registries.conf", "/etc/containers/registries.conf.d/*.conf",
			filepath.Join(user, "registries.conf"), filepath.Join(user, "registries.conf.d/*.conf"),
		},
	}
	if path := os.Getenv("CONTAINERS_REGISTRIES_CONF"); path != "" {
		s.RuleFiles = []string{path}
	}
	if m.RegistryCertsDir != "" {
		s.CertDirs = slices.Insert(s.CertDirs, 0, m.RegistryCertsDir)
	}
	return s
}

// rule is a [[registry]] table of registries.conf.
type rule struct {
	Prefix, Location  string
	Insecure, Blocked bool
	DigestOnly        bool `toml:"mirror-by-digest-only"`
	Mirror            []struct {
		Location string
		Insecure bool
		Pull     string `toml:"pull-from-mirror"`
	}
}

func (s Settings) rules() ([]rule, error) {
	var rules []rule
	for _, pattern := range s.RuleFiles {
		paths, _ := filepath.Glob(pattern) // a malformed pattern matches nothing
		for _, path := range paths {
			var file struct{ Registry []rule }
			if _, err := toml.DecodeFile(path, &file); err != nil && !errors.Is(err, fs.ErrPermission) {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			rules = append(rules, file.Registry...)
		}
	}
	return rules, nil
}

// endpoint is one place to ask for a repository.
type endpoint struct {
	repository string
	insecure   bool
}

// endpoints returns the mirrors of a reference in order, and then its own registry.
func (s Settings) endpoints(rules []rule, ref Reference) ([]endpoint, error) {
	var found []endpoint
	add := func(repository string, insecure bool) {
		host := hostOf(repository)
		insecure = insecure || slices.Contains(s.Insecure, host) || origin.IsLoopback((&url.URL{Host: host}).Hostname())
		found = append(found, endpoint{repository, insecure})
	}
	for _, pair := range s.Mirrors {
		prefix, mirror, ok := strings.Cut(pair, "=")
		if !ok || prefix == "" || mirror == "" {
			return nil, fmt.Errorf("the registry mirror %q is not of the form REGISTRY=MIRROR", pair)
		}
		mirror, plain := strings.CutPrefix(strings.TrimPrefix(mirror, "https://"), "http://")
		if rest, ok := under(ref.Repository, prefix); ok {
			add(strings.TrimSuffix(mirror, "/")+rest, plain)
		}
	}
	best, rest := longestRule(rules, ref.Repository)
	if best.Blocked {
		return nil, &origin.Error{Problem: origin.Denied, Err: errors.New("registries.conf blocks this registry")}
	}
	for _, mirror := range best.Mirror {
		unsuited := "tag-only"
		if ref.Digest == "" {
			unsuited = "digest-only"
		}
		if mirror.Pull != unsuited && (ref.Digest != "" || !best.DigestOnly) {
			add(mirror.Location+rest, mirror.Insecure)
		}
	}
	if best.Location == "" {
		add(ref.Repository, best.Insecure)
	} else {
		add(best.Location+rest, best.Insecure)
	}
	return found, nil
}

func longestRule(rules []rule, repository string) (best rule, rest string) {
	longest := 0
	for _, r := range rules {
		prefix := cmp.Or(r.Prefix, r.Location)
		if after, ok := under(repository, prefix); ok && len(prefix) >= longest {
			best, rest, longest = r, after, len(prefix)
		}
	}
	return best, rest
}

// under returns what follows prefix in repository. A prefix such as *.example.com stands for the whole host.
func under(repository, prefix string) (rest string, ok bool) {
	if domain, wild := strings.CutPrefix(prefix, "*"); wild && strings.HasSuffix(hostOf(repository), domain) {
		prefix = hostOf(repository)
	}
	rest, ok = strings.CutPrefix(repository, prefix)
	return rest, ok && (rest == "" || rest[0] == '/')
}
