package registry

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
		CertDirs:  []string{filepath.Join(user, "certs.d"), "/etc/containers/certs.d", "/etc/docker/certs.d"},
		RuleFiles: ruleFiles(user),
	}
	if m.RegistryCertsDir != "" {
		s.CertDirs = slices.Insert(s.CertDirs, 0, m.RegistryCertsDir)
	}
	return s
}

// ruleFiles chooses as podman does: a user's own file takes the place of all the system's.
func ruleFiles(user string) []string {
	const system = "/etc/containers/registries.conf"
	own, named := filepath.Join(user, "registries.conf"), os.Getenv("CONTAINERS_REGISTRIES_CONF")
	if _, err := os.Stat(own); err == nil && named == "" {
		return []string{own, own + ".d/*.conf"}
	}
	return []string{cmp.Or(named, system), system + ".d/*.conf", own + ".d/*.conf"}
}

// endpoint is one place to ask for a repository.
type endpoint struct {
	repository        string
	insecure, blocked bool
}

// endpoint also applies the rule of the place itself, so a blocked registry's mirrors stay open.
func (s Settings) endpoint(all rules, repository string, insecure bool) endpoint {
	own, _ := all.match(repository)
	host := hostOf(repository)
	insecure = insecure || slices.Contains(s.Insecure, host) || origin.IsLoopback((&url.URL{Host: host}).Hostname())
	return endpoint{repository, insecure, own.Blocked}
}

// endpoints returns the mirrors of a reference in order, and then its own registry.
func (s Settings) endpoints(all rules, ref Reference) ([]endpoint, error) {
	var found []endpoint
	for _, pair := range s.Mirrors {
		prefix, mirror, ok := strings.Cut(pair, "=")
		if !ok || prefix == "" || mirror == "" {
			return nil, fmt.Errorf("the registry mirror %q is not of the form REGISTRY=MIRROR", pair)
		}
		mirror, plain := strings.CutPrefix(strings.TrimPrefix(mirror, "https://"), "http://")
		if rest, ok := under(ref.Repository, prefix, "/"); ok {
			found = append(found, s.endpoint(all, strings.TrimSuffix(mirror, "/")+rest, plain))
		}
	}
	best, rest := all.match(ref.Repository)
	for _, mirror := range best.Mirror {
		if best.serves(mirror, ref) {
			found = append(found, s.endpoint(all, mirror.Location+rest, mirror.Insecure))
		}
	}
	own := s.destination(all, ref)
	if best.Location != "" {
		own = s.endpoint(all, best.Location+rest, best.Insecure)
		own.blocked = own.blocked || best.Blocked
	}
	return append(found, own), nil
}

// destination returns where an image is pushed: to its own name, whatever mirror or location it is read from.
func (s Settings) destination(all rules, ref Reference) endpoint {
	own, _ := all.match(ref.Repository)
	return s.endpoint(all, ref.Repository, own.Insecure)
}
