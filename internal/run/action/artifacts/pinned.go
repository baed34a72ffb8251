package artifacts

import (
	"context"
	"maps"
	"slices"
	"strings"

	"muster/internal/artifact/cmdline"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/command"
	"muster/internal/host/module/download"
	"muster/internal/host/module/images"
	"muster/internal/project/content"
	"muster/internal/run/action"
)

// ServeMore has muster also deliver what hosts otherwise always fetch for themselves, as a lock file needs:
// the image of a command that does nothing but pull it, and a package or key that is given by its URL.
func ServeMore(s *action.Services) {
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(s.Modules)), maps.Keys(s.Actions)) {
		plain := s.Choose(content.Action{Name: name})
		if plain.Traits.Delivery != module.ByMusterIfPinned {
			continue
		}
		served := plain
		served.Run = func(ctx context.Context, t *action.Task) (*value.Dict, error) {
			if line, ok := first[command.Line](t); ok {
				return servePull(ctx, t, line, plain)
			}
			return serveFiles(ctx, t, plain)
		}
		s.Actions[name] = served
	}
}

// CommandPull returns the image that a mention in a command pulls. It has an Obstacle unless muster can do so in its place.
func CommandPull(m cmdline.Mention, line command.Line) (Pull, error) {
	p := images.Pull{Name: m.Reference, Platform: m.Platform, Always: !m.IfAbsent, Insecure: m.Insecure}
	p.Username, p.Password, _ = strings.Cut(m.Login, ":")
	switch m.Program {
	case "docker":
		p.Place = images.Place{Runtime: images.Docker, Executable: m.Executable}
	case "podman":
		p.Place = images.Place{Runtime: images.Podman, Executable: m.Executable}
	case "ctr", "nerdctl":
		p.Place = images.Place{Runtime: images.Containerd, Namespace: m.Namespace}
		// Images are loaded with ctr, which is installed beside nerdctl.
		p.Place.Executable = strings.Replace(m.Executable, "nerdctl", "ctr", 1)
	}
	// nerdctl's namespace may come from its own configuration file.
	if !m.Alone || m.Elsewhere || m.Program == "nerdctl" && m.Namespace == "" || p.Place.Runtime == "" || line.Unless.Exists+line.Unless.Missing != "" {
		p.Obstacle = "the rest of its command"
	}
	return PullOf(p)
}

func servePull(ctx context.Context, t *action.Task, line command.Line, plain action.Action) (*value.Dict, error) {
	mentions := cmdline.Of(line, t.Env)
	if len(mentions) != 1 || mentions[0].Verb != cmdline.Pull || t.Check {
		return plain.Run(ctx, t)
	}
	wanted, err := CommandPull(mentions[0], line)
	if err != nil || wanted.Obstacle != "" || images.IsLocalName(wanted.Name) {
		return plain.Run(ctx, t)
	}
	use, ok, err := central(t, wanted.Reference.Host(), "")
	if err != nil {
		return nil, err
	} else if !ok {
		return plain.Run(ctx, t)
	}
	if _, err := (&puller{wanted, t, use}).pull(ctx); err != nil {
		return nil, module.Failf("%v", err).Set("rc", 1).Set("stdout", "").Set("stderr", err.Error())
	}
	// A command that does nothing gives the task its usual result, as a background job too.
	t.Args = value.NewDict().Set("_raw_params", value.String("true"))
	return plain.Run(ctx, t)
}

func serveFiles(ctx context.Context, t *action.Task, plain action.Action) (*value.Dict, error) {
	traits := t.Traits()
	t.Supplied = map[string]module.Input{}
	for _, named := range traits.Artifacts(t.Args) {
		if file, ok := named.(download.File); ok && isRemote(file.URL) && traits.Accepts(t.Args) {
			if err := supply(ctx, t, FileOf(file), false, t.Supplied); err != nil {
				return nil, err
			}
		}
	}
	return plain.Run(ctx, t)
}
