// Package images has the modules by which the controller looks at a host's container images and adds to them.
package images

import (
	"context"
	"fmt"
	"slices"

	"muster/internal/host/module"
)

// The names of the modules, which only actions call.
const (
	InspectName = "muster.internal.inspect_image"
	LoadName    = "muster.internal.load_image"
)

// Place says which runtime of a host is meant.
type Place struct {
	Runtime string `arg:"runtime" key:"runtime" default:"auto" oneof:"auto,docker,podman,containerd"`
	// Executable is the runtime's command, which may have several words.
	Executable string `arg:"executable" key:"executable,omitempty"`
	// Namespace is containerd's, and Socket is Docker's or containerd's.
	Namespace string `arg:"namespace" key:"namespace,omitempty"`
	Socket    string `arg:"socket" key:"socket,omitempty"`
}

// Runner is a Place as a user's command reaches it.
type Runner struct {
	Place
	// Through are the words in front of the runtime's command, such as `sudo`.
	Through []string `arg:"through" key:"through,omitempty"`
}

// InspectArgs ask for an image by the names that it may have. The first that exists is reported.
type InspectArgs struct {
	Runner
	Names []string `arg:"names,required" key:"names"`
}

// State is what a runtime has under a name. ID is empty when it has nothing.
type State struct {
	Runtime string `arg:"runtime" key:"runtime"`
	Name    string `arg:"name" key:"name"`
	// ID is the digest of the configuration, or for containerd of the manifest or the index.
	ID string `arg:"id" key:"id"`
	// Architecture is empty where the runtime does not tell.
	Architecture string `arg:"architecture" key:"architecture"`
}

// Inspect is the module that reports a State.
func Inspect() *module.Module {
	return module.Define(InspectName, func(ctx context.Context, h *module.Host, a InspectArgs) (module.Plan, error) {
		r, err := findRuntime(ctx, h, a.Runner)
		if err != nil {
			return module.Plan{}, err
		}
		state := State{Runtime: r.kind}
		for _, name := range a.Names {
			if state, err = r.inspect(ctx, name); err != nil || state.ID != "" {
				break
			}
		}
		return module.Report(state), err
	}).OnlyReads().Stoppable()
}

// LoadArgs describe an image whose manifests and blobs are the call's inputs, each named by its digest.
type LoadArgs struct {
	Runner
	// Name is what the image is to be called, and Repository is that without its tag or digest.
	Name       string `arg:"name,required" key:"name"`
	Repository string `arg:"repository,required" key:"repository"`
	// Root is the manifest or the index that the name points to.
	Root string `arg:"root,required" key:"root"`
	// Platform is the image's own.
	Platform string `arg:"platform,required" key:"platform"`
	// IDs are those by which a runtime may know the image.
	IDs []string `arg:"ids,required" key:"ids"`
}

// Load is the module that has a runtime pull an image from the controller, and reports the new State.
// The runtime itself chooses the layers that it lacks, and no other travels.
func Load() *module.Module {
	return module.Define(LoadName, func(ctx context.Context, h *module.Host, a LoadArgs) (module.Plan, error) {
		r, err := findRuntime(ctx, h, a.Runner)
		if err != nil {
			return module.Plan{}, err
		}
		state := new(State)
		return module.Plan{
			Result: module.Result{Changed: true, Data: state},
			Apply: func(ctx context.Context, _ *module.Result) (err error) {
				err = serve(ctx, h, a.Root, func(ctx context.Context, repository string) error { return r.pull(ctx, repository, a) })
				if err != nil {
					return err
				}
				if *state, err = r.inspect(ctx, a.Name); err == nil && !slices.Contains(a.IDs, state.ID) {
					err = fmt.Errorf("%s reported success, but does not have the image under that name", r.kind)
				}
				return err
			},
		}, nil
	}).Forked()
}
