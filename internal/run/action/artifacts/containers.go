package artifacts

import (
	"context"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/images"
	"muster/internal/run/action"
	"muster/internal/run/action/pymodule"
)

// preloader goes ahead of a Python module that pulls an image. The image is loaded first, the module is told not
// to pull, and its result is amended to what it would have been. Package pymodule says which image that is.
type preloader struct {
	// useLoaded changes the arguments so that the module uses the image at hand, which is called name.
	useLoaded func(args *value.Dict, name string)
	report    func(result *value.Dict, p Pull, outcome pulled)
	// failure starts the module's message when a pull fails.
	failure string
	// pullsInCheckMode marks a module that has to be kept from running in check mode while its image is absent.
	pullsInCheckMode bool
}

// ContainerActions returns the actions of the Python modules that pull images, by full name.
func ContainerActions() map[string]action.Action {
	actions := map[string]action.Action{}
	for name, m := range map[string]preloader{
		"community.docker.docker_image":      {useLoaded: useLoadedDockerImage, report: reportDockerImage, failure: "Error pulling"},
		"community.docker.docker_image_pull": {useLoaded: useLoadedDockerPull, report: reportDockerPull, failure: "Error pulling"},
		"community.docker.docker_container":  {useLoaded: useLoadedDockerContainer, report: reportDockerContainer, failure: "Error pulling"},
		"containers.podman.podman_image":     {useLoaded: useLoadedPodmanImage, report: reportPodmanImage, failure: "Failed to pull"},
		"containers.podman.podman_container": {useLoaded: useLoadedPodmanContainer, report: reportPodmanContainer, failure: "Can't pull", pullsInCheckMode: true},
	} {
		actions[name] = action.Action{Traits: action.Traits{Traits: pymodule.Traits(name)}, Run: m.run, Wraps: true, Async: true}
	}
	return actions
}

func (m preloader) run(ctx context.Context, t *action.Task) (*value.Dict, error) {
	call := action.Call{Args: t.Args, Async: t.Async}
	named, pulls := first[images.Pull](t)
	wanted, invalid := PullOf(named)
	if !pulls || invalid != nil || t.Check && !m.pullsInCheckMode {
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
	if outcome.changed {
		wanted.warnIfShort(t)
	}
	result := value.NewDict().Set("changed", value.Bool(true))
	if outcome.after.ID != "" {
		name := wanted.Name
		if wanted.Reference.Digest != "" && !strings.Contains(outcome.after.Name, "@") {
			name = outcome.after.Name
		}
		m.useLoaded(call.Args, name)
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
