package artifacts

import (
	"slices"

	"muster/internal/base/value"
)

func useLoadedPodmanImage(args *value.Dict, _ string) { args.Set("force", value.Bool(false)) }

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

func useLoadedPodmanContainer(args *value.Dict, _ string) {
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
