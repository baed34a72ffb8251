package artifacts

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"muster/internal/artifact/registry"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/images"
	"muster/internal/run/action"
	"muster/internal/run/action/pymodule"
)

// ContainerModule is a Python module that pulls an image. The image is loaded ahead of it, the module is told not
// to pull, and its result is amended to what it would have been.
type ContainerModule struct {
	read func(containerArgs) (Pull, bool)
	// settle changes the arguments so that the module uses the image at hand, which is called name.
	settle func(args *value.Dict, name string)
	report func(result *value.Dict, p Pull, outcome pulled)
	// failure starts the module's message when a pull fails.
	failure string
	// pullsInCheckMode marks a module that has to be kept from running in check mode while its image is absent.
	pullsInCheckMode bool
}

// ContainerModules lists them by full name.
func ContainerModules() map[string]ContainerModule {
	return map[string]ContainerModule{
		"community.docker.docker_image": {
			read: readDockerImage, settle: settleDockerImage, report: reportDockerImage, failure: "Error pulling",
		},
		"community.docker.docker_image_pull": {
			read: readDockerPull, settle: settleDockerPull, report: reportDockerPull, failure: "Error pulling",
		},
		"community.docker.docker_container": {
			read: readDockerContainer, settle: settleDockerContainer, report: reportDockerContainer, failure: "Error pulling",
		},
		"containers.podman.podman_image": {
			read: readPodmanImage, settle: settlePodmanImage, report: reportPodmanImage, failure: "Failed to pull",
		},
		"containers.podman.podman_container": {
			read: readPodmanContainer, settle: settlePodmanContainer, report: reportPodmanContainer, failure: "Can't pull", pullsInCheckMode: true,
		},
	}
}

// containerArgs holds the options of all those modules that bear on the pull.
type containerArgs struct {
	Name  string      `arg:"name"`
	Tag   string      `arg:"tag" default:"latest"`
	Image string      `arg:"image"`
	State string      `arg:"state"`
	Pull  value.Value `arg:"pull"`

	Platform string `arg:"platform"`
	OS       string `arg:"os" default:"linux"`
	Arch     string `arg:"arch"`
	Variant  string `arg:"variant"`

	Source      string `arg:"source"`
	ForceSource bool   `arg:"force_source"`
	DockerHost  string `arg:"docker_host" alias:"docker_url"`

	Executable    string `arg:"executable"`
	Force         bool   `arg:"force"`
	Path          string `arg:"path"`
	RootFS        bool   `arg:"rootfs"`
	Username      string `arg:"username"`
	Password      string `arg:"password"`
	AuthFile      string `arg:"auth_file" alias:"authfile"`
	ValidateCerts bool   `arg:"validate_certs" alias:"tlsverify,tls_verify" default:"true"`
	CertDir       string `arg:"ca_cert_dir"`
	PullArgs      string `arg:"pull_extra_args"`
	DecryptionKey string `arg:"decryption_key"`
}

// policy returns `pull` as a word, with "true" and "false" for every spelling of those.
func (a containerArgs) policy() string {
	if a.Pull == nil || a.Pull == value.None {
		return ""
	}
	word := strings.ToLower(value.Text(a.Pull))
	if slices.Contains([]string{"yes", "on", "1"}, word) {
		return "true"
	} else if slices.Contains([]string{"no", "off", "0"}, word) {
		return "false"
	}
	return word
}

// Tagged adds a tag or a digest to a name that has none.
func Tagged(name, tag string) string {
	switch {
	case strings.ContainsAny(name[strings.LastIndexByte(name, '/')+1:], ":@"):
		return name
	case strings.HasPrefix(tag, "sha256:"):
		return name + "@" + tag
	}
	return name + ":" + cmp.Or(tag, "latest")
}

// Pull reads a task's arguments. It returns false when the task pulls nothing from a registry.
func (m ContainerModule) Pull(args *value.Dict) (Pull, bool) {
	var a containerArgs
	if module.BindKnown(args, &a) != nil || a.State == "absent" {
		return Pull{}, false
	}
	p, pulls := m.read(a)
	var err error
	p.Reference, err = registry.Parse(p.Name)
	return p, pulls && err == nil && !IsLocalName(p.Name)
}

// IsLocalName picks out an image's ID, and podman's names for what is not in a registry.
func IsLocalName(name string) bool {
	first, _, _ := strings.Cut(name, ":")
	transports := []string{"sha256", "dir", "oci", "oci-archive", "docker-archive", "docker-daemon", "containers-storage"}
	return slices.Contains(transports, first) || len(first) >= 12 && strings.Trim(first, "0123456789abcdef") == "" ||
		strings.HasPrefix(name, "localhost/")
}

// Action returns the module's action.
func (m ContainerModule) Action(name string) action.Action {
	return action.Action{Traits: action.Traits{Traits: pymodule.Traits(name)}, Run: m.run, Wraps: true, Async: true}
}

func (m ContainerModule) run(ctx context.Context, t *action.Task) (*value.Dict, error) {
	call := action.Call{Args: t.Args, Async: t.Async}
	wanted, pulls := m.Pull(t.Args)
	if !pulls || t.Check && !m.pullsInCheckMode {
		return t.RunModule(ctx, call)
	}
	use, ok, err := central(t, wanted.Reference.Host(), wanted.Obstacle)
	if err != nil {
		return nil, err
	} else if !ok {
		return t.RunModule(ctx, call)
	}
	outcome, err := (&puller{wanted, t, use}).pull(ctx)
	if err != nil {
		return nil, module.Failf("%s image %s: %w", m.failure, wanted.Name, err)
	}
	if outcome.changed && wanted.Place.Runtime == images.Podman && !strings.Contains(wanted.Name, wanted.Reference.Host()) {
		t.Warnf("The short name %s is taken to mean %s. Write the registry to choose another.", wanted.Name, wanted.Reference)
	}
	result := value.NewDict().Set("changed", value.Bool(true))
	if outcome.after.ID != "" {
		name := wanted.Name
		if wanted.Reference.Digest != "" && !strings.Contains(outcome.after.Name, "@") {
			name = outcome.after.Name
		}
		m.settle(call.Args, name)
		if result, err = t.RunModule(ctx, call); err != nil || result.Flag("failed") || t.Async != nil {
			return result, err
		}
	}
	m.report(result, wanted, outcome)
	return result, nil
}

// prepend puts an item at the head of a list in a result.
func prepend(result *value.Dict, key string, item any) {
	list := value.NewList(value.From(item))
	found, _ := result.Get(key)
	if rest, ok := found.(*value.List); ok {
		list.Append(rest.Items()...)
	}
	result.Set(key, list)
}

func markChanged(result *value.Dict, changed bool) {
	result.Set("changed", value.Bool(changed || result.Flag("changed")))
}
