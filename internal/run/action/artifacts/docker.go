package artifacts

import (
	"strings"

	"muster/internal/base/value"
)

// asked reports whether the module would have gone to the registry.
func (o pulled) asked(p Pull) bool { return p.Always || o.changed }

// asDockerPrints writes a digest after a colon, as community.docker's results do.
func asDockerPrints(name string) string { return strings.Replace(name, "@", ":", 1) }

func useLoadedDockerImage(args *value.Dict, name string) {
	args.Set("name", value.String(name)).Set("force_source", value.Bool(false))
}

func reportDockerImage(result *value.Dict, p Pull, outcome pulled) {
	if outcome.asked(p) {
		prepend(result, "actions", "Pulled image "+asDockerPrints(p.Name))
	}
	markChanged(result, outcome.changed)
}

func useLoadedDockerPull(args *value.Dict, name string) {
	// The platform has been seen to, and the module compares variants more strictly than the runtime.
	args.Delete("platform")
	args.Set("name", value.String(name)).Set("pull", value.String("not_present"))
}

func reportDockerPull(result *value.Dict, p Pull, outcome pulled) {
	reportDockerImage(result, p, outcome)
	if diff := result.Dict("diff"); diff != nil && outcome.before.ID == "" {
		diff.Set("before", value.NewDict().Set("exists", value.Bool(false)))
	} else if diff != nil {
		diff.Set("before", value.NewDict().Set("id", value.String(outcome.before.ID)))
	}
}

func useLoadedDockerContainer(args *value.Dict, name string) {
	if strings.Contains(args.Text("image"), "@") {
		args.Set("image", value.String(name))
	}
	args.Set("pull", value.String("never"))
}

func reportDockerContainer(result *value.Dict, p Pull, outcome pulled) {
	// The module lists its actions only when debugging.
	if outcome.asked(p) && result.Has("actions") {
		prepend(result, "actions", map[string]any{"pulled_image": asDockerPrints(p.Name), "changed": outcome.changed})
	}
	markChanged(result, outcome.changed)
}
