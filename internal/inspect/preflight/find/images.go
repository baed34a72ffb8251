package find

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"muster/internal/artifact/cmdline"
	"muster/internal/artifact/registry"
	"muster/internal/artifact/store"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/module"
	"muster/internal/host/module/images"
	"muster/internal/inspect/preflight"
	"muster/internal/py/shellwords"
	"muster/internal/run/action/artifacts"
)

func (r *reading) container() {
	if r.args.Text("state") == "absent" {
		return
	}
	if r.awaits != nil {
		if name := cmp.Or(r.args.Text(r.source.Options[0]), r.args.Text("reference")); r.pulls() {
			if r.args.Has("tag") {
				name = artifacts.Tagged(name, r.args.Text("tag"))
			}
			w, _ := r.add(store.Image, name)
			w.Outcome = preflight.Outcome{Verdict: preflight.Unknown, Awaits: r.awaits}
		}
		return
	}
	if reader, known := artifacts.ContainerModules()[r.task.Action.Name]; known {
		if pull, pulls := reader.Pull(r.args); pulls {
			r.image(pull, either, nil)
		} else if _, err := registry.Parse(pull.Name); err != nil && pull.Name != "" && !artifacts.IsLocalName(pull.Name) && r.pulls() {
			r.image(pull, either, err)
		}
		return
	}
	var own artifacts.ImageArgs
	if module.BindKnown(r.args, &own) == nil && own.Policy != "never" {
		pull, err := own.Pull()
		if err != nil {
			pull.Name = own.Name
		}
		r.image(pull, musterOnly, err)
	}
}

// pulls reports whether the module would pull an image, whatever that is called.
func (r *reading) pulls() bool {
	reader, known := artifacts.ContainerModules()[r.task.Action.Name]
	if !known {
		return r.args.Text("pull") != "never"
	}
	args := r.args.Copy()
	for _, option := range r.source.Options {
		args.Delete(option)
	}
	_, pulls := reader.Pull(args.Set(r.source.Options[0], value.String("any")))
	return pulls && r.args.Text(r.source.Options[0]) != ""
}

func (r *reading) commandLine() {
	for _, m := range artifacts.Mentions(r.task.Action.Name, r.args, r.task.Env) {
		var w *preflight.Want
		switch m.Verb {
		case cmdline.Download:
			w = r.commandDownload(m)
		case cmdline.Pull:
			w = r.commandPull(m)
		case cmdline.Unread:
			r.unreadCommand(m)
		default:
			r.noteMade(m.Verb, m.Reference)
		}
		if w == nil {
			continue
		}
		if w.Tolerated = w.Tolerated || m.Tolerated; m.Conditional {
			w.Condition = cmp.Or(w.Condition, new(r.itself()))
		}
	}
}

func (r *reading) commandPull(m cmdline.Mention) *preflight.Want {
	if artifacts.IsLocalName(m.Reference) {
		return nil
	}
	pull, err := artifacts.CommandPull(m, r.args)
	who := whenPinned
	if pull.Obstacle != "" || r.task.Action.Name == "ansible.builtin.raw" {
		who = hostOnly
	}
	if m.Program == "buildah" {
		pull.Place.Runtime = images.Podman
	}
	pull.Obstacle = ""
	return r.image(pull, who, err)
}

// image lists a pull, whose name has the given fault, if any.
func (r *reading) image(pull artifacts.Pull, who fetcher, fault error) *preflight.Want {
	name := pull.Reference.String()
	if fault != nil {
		name = pull.Name
	}
	w, askable := r.add(store.Image, name)
	maker, made := r.maker(name)
	switch {
	case made && (maker.condition == nil || r.condition != nil && *maker.condition == *r.condition):
		w.Outcome = preflight.Outcome{Verdict: preflight.Made, Awaits: &maker.task}
	case !askable:
	case fault != nil:
		w.Outcome = invalid(fault)
	default:
		if r.askFor(w, pull, who); made {
			w.Otherwise = &preflight.Outcome{Verdict: preflight.Unknown, Reason: "may be made", Awaits: &maker.task}
		}
	}
	return w
}

func (r *reading) askFor(w *preflight.Want, pull artifacts.Pull, who fetcher) {
	machine, err := r.machine()
	if pull.Platform == "" && err != nil {
		w.Outcome = unknownPlatform(err)
		return
	}
	if strings.Contains(pull.Platform, cmdline.Hole) {
		w.Outcome = preflight.Outcome{Verdict: preflight.Unknown, Reason: "platform", Awaits: cmp.Or(r.awaits, new(r.itself()))}
		return
	}
	request, err := pull.Request(machine)
	if err != nil {
		w.Outcome = invalid(err)
		return
	}
	if w.Image, w.Ref = &request, request.Ref(); pull.Obstacle != "" {
		who = hostOnly
	}
	r.route(w, pull.Reference.Host(), who)
	if w.Unless = r.unlessCreated(); !pull.Always && w.Unless == "" {
		w.Unless = hasImage(pull)
	}
	loader, loaded := r.maker(anyImage)
	switch {
	case loaded && !pull.Always:
		w.Otherwise = &preflight.Outcome{Verdict: preflight.Unknown, Reason: "may be loaded", Awaits: &loader.task}
	case !w.Served && pull.Place.Runtime == images.Podman && !strings.Contains(pull.Name, pull.Reference.Host()):
		w.Otherwise = &preflight.Outcome{Verdict: preflight.Unverified, Reason: "short name", Detail: "it is not at docker.io, but the host may search other registries"}
	}
}

// hasImage returns the command that asks a runtime for an image. podman is not asked before it has made its store.
func hasImage(pull artifacts.Pull) string {
	name := shellwords.Quote(pull.Name)
	docker := "docker image inspect -- " + name
	podman := "{ test -d /var/lib/containers/storage/overlay-images || test -d /var/lib/containers/storage/vfs-images || " +
		"test -d ~/.local/share/containers/storage; } && podman image exists -- " + name
	switch pull.Place.Runtime {
	case images.Docker:
		return docker
	case images.Podman:
		return podman
	}
	return docker + " || " + podman
}

func unknownPlatform(err error) preflight.Outcome {
	return preflight.Outcome{Verdict: preflight.Unknown, Reason: "platform", Detail: err.Error()}
}

// madeImage is an image on a host, or in its registry when the host is empty.
type madeImage struct{ host, name string }

// maker is the task that makes an image, and what decides whether it does, if anything.
type maker struct {
	task      value.Unknown
	condition *value.Unknown
}

// anyImage stands for the images of an archive, whose names are not known.
const anyImage = "*"

func (r *reading) acting() string { return cmp.Or(r.task.DelegateTo, r.task.Host) }

func (r *reading) maker(name string) (maker, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if task, made := r.made[madeImage{r.acting(), name}]; made {
		return task, true
	}
	task, pushed := r.made[madeImage{"", name}]
	return task, pushed
}

func (r *reading) noteMade(verb cmdline.Verb, name string) {
	made := madeImage{r.acting(), anyImage}
	if reference, err := registry.Parse(name); err == nil {
		made.name = reference.String()
	}
	if verb == cmdline.Push {
		made.host = ""
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if earlier, known := r.made[made]; !known || earlier.condition != nil {
		r.made[made] = maker{r.itself(), r.condition}
	}
}

func makesImages(action string) bool {
	module, docker := strings.CutPrefix(action, "community.docker.docker_image")
	return docker && slices.Contains([]string{"", "_build", "_load", "_tag", "_push"}, module) ||
		slices.Contains([]string{"podman_image", "podman_load", "podman_import", "podman_tag"}, strings.TrimPrefix(action, "containers.podman."))
}

// noteMadeImages reads the modules that build, load, tag or push.
func (r *reading) noteMadeImages() {
	if !makesImages(r.task.Action.Name) || r.args.Text("state") == "absent" {
		return
	}
	a, tag := r.args, r.args.Text("tag")
	own := artifacts.Tagged(a.Text("name"), tag)
	var others []string
	for _, option := range []string{"repository", "target_names"} {
		for _, name := range a.List(option).Items() {
			others = append(others, artifacts.Tagged(value.Text(name), tag))
		}
		if a.List(option) == nil && a.Text(option) != "" {
			others = append(others, artifacts.Tagged(a.Text(option), tag))
		}
	}
	builds := a.Text("source") == "build" || a.Text("source") == "load" || a.Text("state") == "build" || a.Has("path")
	switch name := r.task.Action.Name; {
	case strings.HasSuffix(name, "_load") || strings.HasSuffix(name, "_import"):
		r.noteMade(cmdline.Load, "")
	case builds:
		r.noteMade(cmdline.Make, own)
	}
	// docker_image_build and podman_import are gaps as modules.
	if builds && r.source.Style == artifacts.Container && a.Text("source") != "load" {
		r.gap("build", nil, errors.New("muster cannot tell which images the build starts from"))
	}
	for _, name := range others {
		r.noteMade(cmdline.Make, name)
	}
	if pushes, _ := value.ParseBool(value.String(a.Text("push"))); pushes || strings.HasSuffix(r.task.Action.Name, "_push") {
		r.noteMade(cmdline.Push, cmp.Or(append(others, own)...))
	}
}

var errNoAnswer = errors.New("the host cannot be asked")

// machine returns the platform of the host that acts, which is asked at most once.
func (r *reading) machine() (artifacts.Machine, error) {
	target, err := r.task.Target()
	if r.pretended != nil && r.acting() != "localhost" {
		return *r.pretended, nil
	} else if err != nil || r.visit.UnknownDelegate {
		return artifacts.Machine{}, cmp.Or(err, errors.New("it is not known which host acts"))
	}
	type key struct {
		host   string
		target remote.Target
	}
	target.Become = remote.Become{}
	once, _ := r.machines.LoadOrStore(key{r.acting(), target}, sync.OnceValues(func() (artifacts.Machine, error) {
		if facts, _, _ := r.task.ActingVariable("ansible_architecture"); facts != nil && facts.TypeName() == (value.Unknown{}).TypeName() {
			return artifacts.Machine{}, errors.New("the host's facts could not be gathered")
		}
		machine, err := artifacts.MachineOf(r.ctx, r.task)
		if err != nil {
			err = fmt.Errorf("%w: %w", errNoAnswer, err)
		}
		return machine, err
	}))
	return once.(func() (artifacts.Machine, error))()
}
