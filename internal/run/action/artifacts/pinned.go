package artifacts

import (
	"context"
	"strings"

	"muster/internal/artifact"
	"muster/internal/artifact/cmdline"
	"muster/internal/artifact/registry"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/download"
	"muster/internal/host/module/images"
	"muster/internal/project/content"
	"muster/internal/run/action"
)

// ServeMore has muster also deliver what hosts otherwise always fetch for themselves, as a lock file needs:
// the image of a command that does nothing but pull it, and apt's deb.
func ServeMore(s *action.Services) {
	for name, serve := range map[string]func(context.Context, *action.Task, action.Action) (*value.Dict, error){
		"ansible.builtin.command": servePull, "ansible.builtin.shell": servePull, "ansible.builtin.apt": serveDeb,
	} {
		plain := s.Choose(content.Action{Name: name})
		served := plain
		served.Run = func(ctx context.Context, t *action.Task) (*value.Dict, error) { return serve(ctx, t, plain) }
		s.Actions[name] = served
	}
}

// CommandPull returns the image of a command that pulls one. It has an Obstacle unless muster can do so in its place.
func CommandPull(m cmdline.Mention, args *value.Dict) (Pull, error) {
	p := Pull{Name: m.Reference, Platform: m.Platform, Always: !m.IfAbsent, Access: registry.Access{Insecure: m.Insecure}}
	p.Access.Username, p.Access.Password, _ = strings.Cut(m.Login, ":")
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
	if !m.Alone || m.Elsewhere || m.Program == "nerdctl" && m.Namespace == "" || p.Place.Runtime == "" || args.Text("creates")+args.Text("removes") != "" {
		p.Obstacle = "the rest of its command"
	}
	var err error
	p.Reference, err = registry.Parse(m.Reference)
	return p, err
}

func servePull(ctx context.Context, t *action.Task, plain action.Action) (*value.Dict, error) {
	mentions := Mentions(t.Action.Name, t.Args, t.Env)
	if len(mentions) != 1 || mentions[0].Verb != cmdline.Pull || t.Check {
		return plain.Run(ctx, t)
	}
	wanted, err := CommandPull(mentions[0], t.Args)
	if err != nil || wanted.Obstacle != "" || IsLocalName(wanted.Name) {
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

func serveDeb(ctx context.Context, t *action.Task, plain action.Action) (*value.Dict, error) {
	address := t.Args.Text("deb")
	if !isRemote(address) {
		return plain.Run(ctx, t)
	}
	call := action.Call{Args: t.Args, Async: t.Async, Inputs: map[string]module.Input{}}
	if err := supply(ctx, t, PlainFile(address, true), false, call.Inputs); err != nil {
		return nil, err
	}
	return t.RunModule(ctx, call)
}

// PlainFile is a download that has no options.
func PlainFile(address string, validateCerts bool) File {
	return File{FileRequest: artifact.FileRequest{Request: download.Get(address, validateCerts)}}
}

// HostUse is the route of a task whose host fetches for itself.
func HostUse(t *action.Task) (artifact.Use, error) {
	use, err := UseOf(t, ViaController)
	if err != nil {
		return use, err
	}
	target, err := t.Target()
	if err == nil && !target.IsLocal() {
		use.Route.Host, use.Route.Dial = use.Host, dialFrom(t.Pool, use.Host, target)
	}
	return use, err
}
