// Package doctor says how muster would deal with everything that a playbook uses. Only AskHosts connects to a host.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/project/content"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/engine"
	"muster/internal/session"
	"muster/internal/session/console"
	"muster/internal/template/jinja"
)

// examination is one look at some playbooks.
type examination struct {
	*session.Run
	ctx     context.Context
	request Request
	report  *Report
	// seen holds the includes, variables and files that have been looked at.
	seen map[any]bool
	// current is the play in hand.
	current *vars.Play
	// started is set once a play has been met that is not wholly before --start-at-task.
	started bool
	// dormant is set within a task that is tagged never, when no tags are asked for.
	dormant bool
	// included is set within a dynamic include.
	included bool
	// playHosts are those of the play in hand, and newPython the doubt that earlier tasks cast on their Pythons.
	playHosts []string
	newPython string

	definitions    []*value.Dict
	unknownOptions []unknownOption
	// pythonFault is why ansible-core does not start, and loaded has the outcome of each import.
	pythonFault error
	loaded      map[pluginName]error
}

// Request is what is to be examined, with those flags of the run that its Run does not tell.
type Request struct {
	Playbooks []string
	// LoadOnly stands for the flags with which no task runs, such as --syntax-check.
	LoadOnly bool
	StartAt  string
	// Output is the format that the run would be shown in.
	Output string
	// Hosts has each host's Python judged by its name, for a caller that will not use AskHosts.
	Hosts bool
}

// Examine loads the playbooks, and all that they could include.
func Examine(ctx context.Context, c *console.Console, run *session.Run, request Request) *Report {
	report := &Report{Version: reportVersion, Profile: run.Services.Profile.Name, CanRun: true, Findings: []*Finding{}, Warnings: []Warning{}, Hosts: []*Host{}, byKey: map[key]*Finding{}}
	report.dir, _ = run.Services.Config.Process.Abs("")
	stop := listen(c)
	x := &examination{Run: run, ctx: ctx, request: request, report: report, seen: map[any]bool{}, loaded: map[pluginName]error{}}
	run.Loader.OnProblem = x.problem
	run.Loader.OnRemoved = func(pos diag.Pos, removed *playbook.RemovedError) {
		report.add(Removed, "syntax", removed.Syntax, "Use "+removed.Instead+" instead.", pos)
	}
	for _, name := range request.Playbooks {
		book, err := run.Loader.Load(name)
		if err != nil {
			x.problem(err)
		}
		for _, play := range book.Plays {
			x.play(play)
		}
	}
	x.judgeOptions()
	x.settings()
	x.addWarnings(stop())
	report.CanRun = report.CanRun && report.hostsCanRun()
	report.sort()
	return report
}

// settings looks at what the flags and the configuration add to every play.
func (x *examination) settings() {
	c := x.Services.Config
	if x.request.StartAt != "" && !x.started {
		x.add(Ignored, "flag", "--start-at-task "+x.request.StartAt, "No task has this name, so none would run.", diag.Pos{})
	}
	if c.Transport != "ssh" && !x.request.LoadOnly {
		x.namedTransport("connection", c.Transport, c.PosOf("DEFAULT_TRANSPORT"))
	}
	ownOutput := cmp.Or(x.request.Output, c.Output) != "default"
	for _, f := range x.Followers() {
		if f.Kind == content.Vars || !x.request.LoadOnly && (!f.ShowsRun || !ownOutput) {
			x.follower(f)
		}
	}
}

// add records a finding.
func (x *examination) add(status Status, kind, name, note string, pos diag.Pos) {
	if x.dormant && status == Unsupported {
		status, note = Unchecked, strings.TrimSpace(note+"\nIt cannot run, but its task is tagged never.")
	}
	x.report.add(status, kind, name, note, pos)
}

func (x *examination) once(what any) bool {
	first := !x.seen[what]
	x.seen[what] = true
	return first
}

func (x *examination) problem(err error) {
	if _, removed := errors.AsType[*playbook.RemovedError](err); removed {
		x.report.CanRun = false
		return
	}
	kind := "syntax"
	if errors.Is(err, playbook.ErrUnknownAction) {
		kind = "module"
	} else if _, absent := errors.AsType[playbook.NotFoundError](err); absent {
		kind = "file"
	}
	x.add(Unsupported, kind, err.Error(), diag.HelpOf(err), diag.PosOf(err))
}

func (x *examination) play(play *playbook.Play) {
	x.Vars.SetPlaybookDir(play.Dir)
	if name, pos := literal(play.Strategy); name != "" && engine.CheckStrategy(x.Services.Content, name) != nil {
		x.add(Unsupported, "strategy", name, "Use linear, free or host_pinned.", pos)
	}
	x.current = vars.NewPlay(play)
	tasks := x.reached(x.current)
	if len(tasks) == 0 && len(play.Steps()) > 0 {
		return
	}
	x.hosts(x.current)
	for _, t := range tasks {
		x.task(play, t)
	}
	// Includes may have brought more handlers, and handlers may include.
	for i := 0; i < len(play.Roles().Handlers); i++ {
		for _, handler := range play.Roles().Handlers[i] {
			x.task(play, handler)
		}
	}
}

// hosts looks at the variables that the play's hosts have before any task runs.
func (x *examination) hosts(play *vars.Play) {
	var names []string
	if settings, err := x.Engine.Settings(x.ctx, play); err == nil {
		names, _ = x.Engine.Select(settings)
	}
	x.playHosts = names
	scopes := []*vars.Host{nil}
	for _, name := range names {
		scopes = append(scopes, x.Vars.Host(name))
	}
	for _, host := range scopes {
		scope, err := x.Vars.Scope(x.ctx, play, nil, host)
		if err == nil && host != nil {
			err = host.Load()
		}
		if err != nil {
			x.problem(err)
			return
		}
		x.variables(scope.Layers())
	}
}

func (x *examination) variables(layers []playbook.Layer) {
	for _, layer := range layers {
		if !x.once(layer.Vars) {
			continue
		}
		x.definitions = append(x.definitions, layer.Vars)
		x.templates(layer.Vars, Unchecked)
		connection, _ := layer.Vars.Get("ansible_connection")
		method, _ := layer.Vars.Get("ansible_become_method")
		x.transport("connection", connection)
		x.transport("become", method)
	}
}

// literal returns text that is not a template, or "".
func literal(v value.Value) (string, diag.Pos) {
	if text, ok := v.(value.Str); ok && !jinja.IsTemplate(text.S) {
		return text.S, text.Pos()
	}
	return "", diag.Pos{}
}

func (x *examination) transport(kind string, v value.Value) {
	if name, pos := literal(v); name != "" {
		x.namedTransport(kind, name, pos)
	}
}

func (x *examination) namedTransport(kind, name string, pos diag.Pos) {
	_, err := x.Connections.Native(kind, name)
	if _, foreign := errors.AsType[*remote.PluginError](err); foreign {
		if _, found, _ := x.Services.Content.ResolvePlugin(content.Kind(kind), name); !found {
			err = fmt.Errorf("%w, and it is not installed", err)
		} else if err = x.load(content.Kind(kind), name, pos); err == nil {
			x.add(Bridged, kind, name, "Every task that uses it runs as in Ansible.", pos)
			return
		}
	}
	if err != nil {
		x.add(Unsupported, kind, name, err.Error(), pos)
	} else {
		x.add(Native, kind, name, "", pos)
	}
}

func (x *examination) steps(play *playbook.Play, steps []playbook.Step) {
	for task := range playbook.Tasks(steps) {
		x.task(play, task)
	}
}

func (x *examination) task(play *playbook.Play, t *playbook.Task) {
	if !x.tagsSelect(t) {
		if len(x.Tags.Only)+len(x.Tags.Skip) > 0 {
			x.leaveOut(t)
			return
		}
		defer func(before bool) { x.dormant = before }(x.dormant)
		x.dormant = true
	}
	x.taskTemplates(play, t)
	if setting := t.Setting(playbook.Connection); setting != nil {
		x.transport("connection", setting.Value)
	}
	if setting := t.Setting(playbook.BecomeMethod); setting != nil {
		x.transport("become", setting.Value)
	} else if c := x.Services.Config; c.BecomeMethod != "sudo" && t.Says(playbook.Become, c.Become) {
		x.namedTransport("become", c.BecomeMethod, t.Pos)
	}
	switch {
	case t.Fault != nil:
		x.problem(t.Fault)
	case t.Kind == playbook.ActionTask:
		x.module(t)
	case t.Kind != playbook.MetaTask && x.once(t.Pos):
		x.include(play, t)
	}
}

func (x *examination) module(t *playbook.Task) {
	found, pos := t.Resolved, t.Args.Pos.Or(t.Pos)
	reason := x.Services.NeedsPython(found)
	switch {
	case found.Name == "":
		x.add(Unchecked, "module", t.Action.S, "Its name is a template.", pos)
	case reason == "":
		x.add(Native, "module", found.Name, "", pos)
		x.options(t)
	case isForWindows(found):
		x.add(Unsupported, "module", found.Name, "Windows hosts are not supported.", pos)
	case x.Services.Content.Core() == nil && x.importsAnsible(found):
		x.add(Unsupported, "module", found.Name, "It needs ansible-core, which is not installed: "+reason+".", pos)
	default:
		x.bridgedModule(found, pos)
		x.needsHostPython(t, reason)
	}
	x.newPython = cmp.Or(mayBringPython(nameOf(t), x.Services.TraitsOf(found), t.Args), x.newPython)
}

func (x *examination) bridgedModule(found content.Action, pos diag.Pos) {
	if found.ActionPath != "" {
		if err := x.load(content.Actions, found.ActionName, pos); err != nil {
			x.add(Unsupported, "module", found.Name, describe(err), pos)
			return
		}
	} else if x.importsAnsible(found) {
		x.pythonWorks(pos)
	}
	x.add(Bridged, "module", found.Name, "", pos)
}

func isForWindows(found content.Action) bool {
	return strings.HasSuffix(found.ModulePath, ".ps1") || strings.HasPrefix(found.Name, "ansible.windows.") || strings.HasPrefix(found.Name, "community.windows.")
}

// importsAnsible is false for a script or a binary in library/, which runs without ansible-core.
func (x *examination) importsAnsible(found content.Action) bool {
	if !found.Local || found.ActionPath != "" {
		return true
	}
	source, err := x.Services.Files.Source(found.ModulePath)
	return err != nil || strings.Contains(source.Text, "module_utils")
}

// include follows a dynamic include: to its target when that is known already, else to every file that could be it.
func (x *examination) include(play *playbook.Play, t *playbook.Task) {
	defer func(before bool) { x.included = before }(x.included)
	x.included = true
	raw := t.Args.Copy()
	raw.Delete("apply")
	var choices []*value.Dict
	if !jinja.IsTemplate(value.Repr(raw)) {
		choices = append(choices, raw)
	} else if choices = candidates(t, raw); len(choices) == 0 {
		if args, err := x.Vars.RenderStatic(x.ctx, play, t, raw); err == nil {
			choices = append(choices, args.(*value.Dict))
		} else {
			x.add(Unchecked, "include", value.Text(raw), "Its target depends on the host or on a loop.", t.Pos)
		}
	}
	for _, args := range choices {
		included, err := x.Loader.Include(play, t, args, nil)
		if _, absent := errors.AsType[playbook.NotFoundError](err); absent && len(t.When) > 0 {
			x.add(Unchecked, "include", err.Error(), "It fails only if its condition holds.", t.Pos)
		} else if err != nil {
			x.problem(err)
		}
		x.steps(play, included.Steps)
	}
}

// candidates lists the files beside the task that its templated name could match.
func candidates(t *playbook.Task, args *value.Dict) (choices []*value.Dict) {
	name := args.Text("_raw_params") + args.Text("file")
	pattern := regexp.MustCompile(`\{\{.*?\}\}`).ReplaceAllString(strings.TrimPrefix(name, "{{ role_path }}/tasks/"), "*")
	if t.Kind != playbook.IncludeTasks || t.Role == nil && strings.Trim(pattern, "*.yaml") == "" {
		return nil
	}
	paths, _ := filepath.Glob(filepath.Join(filepath.Dir(t.Pos.Path()), pattern))
	for _, path := range paths {
		if extension := filepath.Ext(path); path != t.Pos.Path() && (extension == ".yml" || extension == ".yaml") {
			choices = append(choices, value.NewDict().Set("file", value.String(path)))
		}
	}
	return choices
}
