package images

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/host/module"
	"muster/internal/py/shellwords"
)

// The runtimes.
const (
	Docker     = "docker"
	Podman     = "podman"
	Containerd = "containerd"
)

// runtime drives one of them through its command.
type runtime struct {
	h       *module.Host
	kind    string
	command []string
	through []string
}

func findRuntime(ctx context.Context, h *module.Host, place Runner) (*runtime, error) {
	r := &runtime{h: h, kind: place.Runtime, through: place.Through}
	if err := r.findCommand(place.Executable); err != nil {
		return nil, err
	}
	if r.kind == Docker {
		// Many hosts have podman under Docker's name, which it then prints in lower case.
		if version, err := r.run(ctx, nil, "--version"); err != nil {
			return nil, err
		} else if strings.HasPrefix(version, "podman version") || strings.HasPrefix(version, "docker version") {
			r.kind = Podman
		}
	}
	switch r.kind {
	case Docker:
		r.command = append(r.command, module.When(place.Socket != "", "--host", place.Socket)...)
	case Containerd:
		r.command = slices.Concat(r.command, module.When(place.Socket != "", "--address", place.Socket),
			module.When(place.Namespace != "", "--namespace", place.Namespace))
	}
	return r, nil
}

func (r *runtime) findCommand(executable string) (err error) {
	if executable != "" {
		if r.kind == "auto" {
			return errors.New("executable needs a runtime: docker, podman or containerd")
		}
		if r.command, err = shellwords.Split(executable); err != nil || len(r.command) == 0 {
			return fmt.Errorf("%q is not a command", executable)
		}
		if len(r.through) == 0 {
			r.command[0], err = r.h.LookPath(r.command[0])
		}
		return err
	}
	for _, known := range [...]struct{ kind, program string }{{Docker, "docker"}, {Podman, "podman"}, {Containerd, "ctr"}} {
		path, err := r.h.LookPath(known.program)
		if r.kind == known.kind || r.kind == "auto" && err == nil {
			r.kind, r.command = known.kind, []string{path}
			return err
		}
	}
	return errors.New("the host has none of docker, podman and ctr")
}

// run returns a command's output, or an error with the last of what it complained of.
func (r *runtime) run(ctx context.Context, env []string, args ...string) (string, error) {
	// sudo would drop the variables.
	setting := module.When(len(r.through) > 0 && env != nil, append([]string{"env"}, env...)...)
	out, err := r.h.Run(ctx, module.Command{Argv: slices.Concat(r.through, setting, r.command, args), Env: env})
	if err == nil && out.RC != 0 {
		said := strings.Split(strings.TrimSpace(cmp.Or(out.Stderr, out.Stdout)), "\n")
		err = fmt.Errorf("%s failed: %s", r.kind, strings.Join(said[max(0, len(said)-3):], " "))
	}
	return strings.TrimSpace(out.Stdout), err
}

// isBuildah tells buildah from podman, whose store it shares.
func (r *runtime) isBuildah() bool { return filepath.Base(r.command[0]) == "buildah" }

func (r *runtime) inspect(ctx context.Context, name string) (State, error) {
	state := State{Runtime: r.kind, Name: name}
	if r.kind == Containerd {
		table, err := r.run(ctx, nil, "images", "list", fmt.Sprintf("name==%q", name))
		for line := range strings.Lines(table) {
			if columns := strings.Fields(line); len(columns) > 2 && columns[0] == name {
				state.ID = columns[2]
			}
		}
		return state, err
	}
	question := []string{"image", "inspect", "--format", "{{.Id}} {{.Architecture}}"}
	if r.isBuildah() {
		question = []string{"inspect", "--type", "image", "--format", "{{.FromImageID}} {{.OCIv1.Architecture}}"}
	}
	found, err := r.run(ctx, nil, append(question, "--", name)...)
	if err != nil {
		for _, absent := range []string{"no such image", "image not known", "no such object"} {
			if strings.Contains(strings.ToLower(err.Error()), absent) {
				return state, nil
			}
		}
		return state, err
	}
	id, architecture, _ := strings.Cut(strings.TrimPrefix(found, "sha256:"), " ")
	state.ID, state.Architecture = "sha256:"+id, architecture
	return state, nil
}

// pull takes an image from a repository on the loopback address, and leaves it under its own name alone.
func (r *runtime) pull(ctx context.Context, repository string, a LoadArgs) error {
	passing := repository + ":passing"
	var steps [3][]string
	switch r.kind {
	case Podman:
		return r.pullRedirected(ctx, repository, a)
	case Docker:
		steps = [...][]string{{"pull", "--quiet", "--platform", a.Platform, passing}, {"tag", passing, a.Name}, {"rmi", passing}}
	case Containerd:
		steps = [...][]string{
			slices.Concat([]string{"images", "pull", "--plain-http", "--platform", a.Platform}, r.onePlatformFlags(ctx), []string{passing}),
			{"images", "tag", "--force", passing, a.Name}, {"images", "remove", passing},
		}
	}
	_, err := r.run(ctx, nil, steps[0]...)
	if err == nil {
		_, err = r.run(ctx, nil, steps[1]...)
	}
	// Even a failed pull may have left the name.
	_, removeErr := r.run(context.WithoutCancel(ctx), nil, steps[2]...)
	return cmp.Or(err, removeErr)
}

// onePlatformFlags keep ctr 2 from asking for every platform's manifest, which neither the store nor a bundle has.
// ctr's help is asked, since a distribution such as k3s has version numbers of its own.
func (r *runtime) onePlatformFlags(ctx context.Context) []string {
	help, _ := r.run(ctx, nil, "images", "pull", "--help") // the pull reports a ctr that does not work
	return module.When(strings.Contains(help, "--skip-metadata"), "--skip-metadata")
}

// pullRedirected has podman pull the real name, so that it records the digests and applies its signature policy.
func (r *runtime) pullRedirected(ctx context.Context, repository string, a LoadArgs) error {
	rules, err := os.CreateTemp("", "muster-registries-")
	if err != nil {
		return err
	}
	defer os.Remove(rules.Name())
	_, err = fmt.Fprintf(rules, "[[registry]]\nprefix = %q\nlocation = %q\ninsecure = true\n", a.Repository, repository)
	if err := errors.Join(err, rules.Close()); err != nil {
		return err
	}
	_, err = r.run(ctx, []string{"CONTAINERS_REGISTRIES_CONF=" + rules.Name()},
		slices.Concat([]string{"pull", "--quiet", "--platform", a.Platform}, module.When(r.isBuildah(), "--policy", "always"), []string{a.Name})...)
	return err
}
