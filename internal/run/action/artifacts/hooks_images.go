package artifacts

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"muster/internal/artifact/cmdline"
	"muster/internal/artifact/origin"
	"muster/internal/host/module/hook"
	"muster/internal/host/module/images"
	"muster/internal/py/shellwords"
	"muster/internal/run/action"
)

// variable returns the last value that NAME=value entries give a name.
func variable(env []string, name string) (content string) {
	for _, entry := range env {
		if rest, found := strings.CutPrefix(entry, name+"="); found {
			content = rest
		}
	}
	return content
}

// runtimeObstacle returns why muster cannot load images where a command looks for them, or "".
func runtimeObstacle(m cmdline.Mention) string {
	socket := cmp.Or(m.Socket, variable(m.Env, "DOCKER_HOST"), variable(m.Env, "CONTAINER_HOST"))
	switch {
	case m.Verb == cmdline.Interpret || ForCluster(m):
	case m.Program == "crictl":
		return "crictl, which cannot be handed an image"
	case m.User != "":
		return "the other user that runs it; become_user can be served"
	case slices.ContainsFunc(m.Through, func(word string) bool { return path.Base(word) == "chroot" }):
		return "chroot"
	case strings.Contains(socket, "://") && !strings.HasPrefix(socket, "unix://"):
		return "its runtime, which is on another machine"
	}
	return ""
}

// CommandPull returns the pull of an image by the program of a mention.
func CommandPull(m cmdline.Mention, name string) (Pull, error) {
	p := images.Pull{Name: name, Platform: m.Platform, Always: !m.IfAbsent, Runs: m.Starts, Insecure: m.Insecure, AuthFile: m.AuthFile, Through: m.Through}
	p.Username, p.Password, _ = strings.Cut(m.Login, ":")
	p.Place = images.Place{Executable: shellwords.Quote(m.Executable), Socket: m.Socket}
	switch m.Program {
	case "docker", "docker-compose":
		p.Place.Runtime, p.Platform = images.Docker, cmp.Or(p.Platform, variable(m.Env, "DOCKER_DEFAULT_PLATFORM"))
	case "podman", "podman-compose", "buildah":
		p.Place.Runtime = images.Podman
	case "ctr", "nerdctl":
		p.Place.Runtime, p.Place.Namespace = images.Containerd, m.Namespace
	}
	if ForCluster(m) {
		p.Place, p.Through = images.Place{Runtime: images.Containerd, Namespace: "k8s.io"}, nil
	} else if tool, composes := strings.CutSuffix(m.Program, "-compose"); composes {
		p.Place.Executable = tool
	} else if m.Program == "nerdctl" {
		// Images are loaded with ctr, which is installed beside nerdctl.
		p.Place.Executable = shellwords.Quote(path.Join(path.Dir(m.Executable), "ctr"))
	}
	pull, err := PullOf(p)
	pull.MayBeBuilt = m.Verb != cmdline.Pull || m.Starts
	return pull, err
}

// images has the host's runtime take the images of a command from the controller, and keeps the command from asking a registry.
func (h *hooks) images(ctx context.Context, call hook.Call, mentions []cmdline.Mention) (hook.Answer, error) {
	t := new(*h.t)
	t.Env = slices.Concat(t.Env, call.Env)
	for i := range mentions {
		if mentions[i].Env = slices.Concat(t.Env, mentions[i].Env); runtimeObstacle(mentions[i]) != "" {
			return hook.Answer{}, nil
		}
		followNerdctl(ctx, t, &mentions[i])
	}
	switch m := mentions[0]; {
	case m.Verb != cmdline.Pull:
		return h.workload(ctx, t, call, m)
	case m.Starts:
		return starting(ctx, t, m)
	}
	return pulling(ctx, t, mentions)
}

// followNerdctl takes the namespace and the socket that a command leaves to nerdctl's own settings.
func followNerdctl(ctx context.Context, t *action.Task, m *cmdline.Mention) {
	if m.Program != "nerdctl" {
		return
	}
	var settings struct{ Namespace, Address string }
	if text, err := (HostFiles{t, m.Through}).Read(ctx, cmp.Or(variable(m.Env, "NERDCTL_TOML"), "/etc/nerdctl/nerdctl.toml")); err == nil {
		_ = toml.Unmarshal(text, &settings) // nerdctl reports a file that does not parse
	}
	m.Namespace = cmp.Or(m.Namespace, variable(m.Env, "CONTAINERD_NAMESPACE"), settings.Namespace)
	m.Socket = strings.TrimPrefix(cmp.Or(m.Socket, variable(m.Env, "CONTAINERD_ADDRESS"), settings.Address), "unix://")
}

// pullerFor returns the puller of an image that a command names, or nil if the image is left to the host.
func pullerFor(ctx context.Context, t *action.Task, wanted Pull, invalid error) (*puller, error) {
	if invalid != nil || images.IsLocalName(wanted.Name) {
		return nil, nil //nolint:nilerr // the program reports an invalid name
	}
	use, served, err := central(t, wanted.Reference.Host(), "")
	if !served {
		return nil, err
	}
	p := &puller{wanted, t, use}
	// A plain pull has always had to be listed.
	if !t.Pins.Newer() && wanted.MayBeBuilt {
		if request, err := p.request(ctx); err != nil || !Holds(t.Pins, request.Ref()) {
			return nil, err
		}
	}
	return p, nil
}

// bring loads an image that a command names. It returns false if that is left to the host.
func bring(ctx context.Context, t *action.Task, wanted Pull, invalid error) (outcome pulled, served bool, err error) {
	p, err := pullerFor(ctx, t, wanted, invalid)
	if p == nil {
		return outcome, false, err
	}
	outcome, err = p.pull(ctx)
	if problem := origin.ProblemOf(err); p.MayBeBuilt && p.isShortForPodman() && t.Pins.Adds && (problem == origin.Missing || problem == origin.Denied) {
		t.Warnf("%s is not locked, since it is not at docker.io. Write the registry that podman takes it from.", p.Name)
		return outcome, false, nil
	} else if outcome.changed {
		p.warnIfShort(t)
	}
	return outcome, true, err
}

func starting(ctx context.Context, t *action.Task, m cmdline.Mention) (hook.Answer, error) {
	wanted, invalid := CommandPull(m, m.Reference)
	outcome, served, err := bring(ctx, t, wanted, invalid)
	if !served || err != nil {
		return hook.Answer{}, err
	}
	name := m.Written
	if wanted.Reference.Digest != "" && !strings.Contains(outcome.after.Name, "@") || strings.HasPrefix(name, "docker://") {
		name = outcome.after.Name
	}
	return hook.Answer{Edits: append([]hook.Edit{m.With(name)}, m.Offline...)}, nil
}

// pulling takes the place of a pull, and prints what playbooks look for in its output.
func pulling(ctx context.Context, t *action.Task, mentions []cmdline.Mention) (answer hook.Answer, err error) {
	var printed strings.Builder
	for _, m := range mentions {
		wanted, invalid := CommandPull(m, m.Reference)
		outcome, served, err := bring(ctx, t, wanted, invalid)
		switch {
		case err != nil:
			return answer, err
		case served:
			answer.Edits = append(answer.Edits, hook.Edit{At: m.Holder, Old: m.Words[m.Holder], New: []string{}})
			printed.WriteString(pullReport(m, wanted, outcome))
		}
	}
	if len(answer.Edits) == len(mentions) {
		answer.Instead = &hook.Outcome{Stdout: printed.String()}
	}
	return answer, nil
}

func pullReport(m cmdline.Mention, p Pull, outcome pulled) string {
	switch runtime := outcome.after.Runtime; {
	case runtime == images.Podman:
		return strings.TrimPrefix(outcome.after.ID, "sha256:") + "\n"
	case runtime != images.Docker:
		return ""
	case m.Quiet:
		return p.Reference.String() + "\n"
	}
	status := "Image is up to date"
	if outcome.changed {
		status = "Downloaded newer image"
	}
	full, ref := p.Reference.String(), p.Reference
	short := strings.TrimPrefix(strings.TrimPrefix(full, "docker.io/"), "library/")
	return fmt.Sprintf("%s: Pulling from %s\nDigest: %s\nStatus: %s for %s\n%s\n", cmp.Or(ref.Digest, ref.Tag),
		strings.TrimPrefix(ref.Repository, ref.Host()+"/"), cmp.Or(outcome.entry.Index, outcome.entry.Digest), status, short, full)
}

// recordImage adds to the lock file an image that the command has not come to.
func recordImage(ctx context.Context, t *action.Task, wanted Pull, invalid error) {
	p, _ := pullerFor(ctx, t, wanted, invalid) // the task has not needed it, so nothing here fails it
	if p == nil {
		return
	}
	request, err := p.request(ctx)
	if err != nil || t.Artifacts.Locks(request.Ref()) {
		return
	}
	present, _ := p.inspect(ctx)
	p.MayBeBuilt = p.MayBeBuilt && present.ID != ""
	p.record(ctx, request, present)
}
