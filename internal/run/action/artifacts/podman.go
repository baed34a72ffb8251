package artifacts

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/artifact/registry"
	"muster/internal/base/value"
	"muster/internal/host/module/images"
	"muster/internal/py/shellwords"
)

func (a containerArgs) podman(name string, always bool) Pull {
	p := Pull{
		Name: name, Platform: a.Platform, Always: always, AuthFile: a.AuthFile,
		Access: registry.Access{Username: a.Username, Password: a.Password, Insecure: !a.ValidateCerts},
		Place:  images.Place{Runtime: images.Podman, Executable: shellwords.Quote(cmp.Or(a.Executable, "podman"))},
	}
	if a.Arch != "" {
		p.Platform = strings.TrimSuffix(a.OS+"/"+a.Arch+"/"+a.Variant, "/")
	}
	switch {
	case a.PullArgs != "":
		p.Obstacle = "pull_extra_args"
	case a.CertDir != "":
		p.Obstacle = "ca_cert_dir, which is a folder on the host"
	case a.DecryptionKey != "":
		p.Obstacle = "decryption_key, which is a file on the host"
	}
	return p
}

func readPodmanImage(a containerArgs) (Pull, bool) {
	return a.podman(Tagged(a.Name, a.Tag), a.Force), cmp.Or(a.State, "present") == "present" && a.Path == "" && a.policy() != "false"
}

func settlePodmanImage(args *value.Dict, _ string) { args.Set("force", value.Bool(false)) }

func reportPodmanImage(result *value.Dict, p Pull, outcome pulled) {
	if outcome.asked(p) {
		prepend(result, "podman_actions", p.Place.Executable+" pull "+p.Name)
	}
	if outcome.changed {
		prepend(result, "actions", "Pulled image "+p.Name)
	}
	markChanged(result, outcome.changed)
}

func refreshes(policy string) bool { return slices.Contains([]string{"always", "newer"}, policy) }

func readPodmanContainer(a containerArgs) (Pull, bool) {
	return a.podman(a.Image, refreshes(a.policy())), a.Image != "" && !a.RootFS && a.State != "quadlet" && a.policy() != "never"
}

func settlePodmanContainer(args *value.Dict, _ string) {
	if refreshes(args.Text("pull")) {
		args.Set("pull", value.String("missing"))
	}
}

// reportPodmanContainer leaves `changed` alone, since the module does not count a pull.
func reportPodmanContainer(result *value.Dict, p Pull, outcome pulled) {
	if outcome.before.ID == "" {
		prepend(result, "actions", "pulled image "+p.Name)
	}
}
