package find

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/command"
	"muster/internal/host/module/depot"
	"muster/internal/host/module/download"
	"muster/internal/host/module/git"
	"muster/internal/host/module/images"

	"muster/internal/artifact/cmdline"
	"muster/internal/artifact/origin"
	"muster/internal/artifact/store"
	"muster/internal/base/value"
	"muster/internal/inspect/preflight"
	"muster/internal/run/action"
	"muster/internal/run/action/artifacts"
	"muster/internal/run/action/pymodule"
	"muster/internal/run/engine/rehearsal"
)

// search is the search of one task, on one host, for its references.
type search struct {
	finder *Finder
	ctx    context.Context
	visit  *rehearsal.Visit
	task   *action.Task
	traits module.Traits

	// args hold no unknown value. An option that names an artifact has a module.Hole for each unknown part, and awaits
	// is the task that it waits on. pathAwaits is the same for a path such as `creates`. Other unknown options are left out.
	args               *value.Dict
	awaits, pathAwaits *value.Unknown
	// condition is what decides whether the task fetches anything, and undecided are the options that wait on it.
	condition *value.Unknown
	undecided []module.Option

	// hasCommand says that the task's free-form words are a command, and not a template for its options.
	hasCommand bool
	// through are the words, such as sudo, in front of the command whose files are being read.
	through []string
	wants   []*preflight.Want
	needs   []*preflight.Want
	gaps    []rehearsal.Gap
	foreign []preflight.ForeignPull
	secrets artifacts.Secrets
}

func (f *Finder) search(ctx context.Context, v *rehearsal.Visit, task *action.Task) *search {
	s := &search{finder: f, ctx: ctx, visit: v, task: task, traits: task.Traits().Traits, condition: v.Awaits}
	s.takeArguments()
	s.secrets = append(s.secrets, artifacts.SecretsOf(s.traits, s.args)...)
	for _, named := range s.artifacts() {
		s.take(named)
	}
	if isOtherManager(task.Action.Name) {
		s.otherManager(task.Action.Name)
	}
	if s.wants == nil && s.gaps == nil {
		s.unknownOptions()
	}
	return s
}

func (s *search) take(named module.Artifact) {
	switch named := named.(type) {
	case download.File:
		s.download(named)
	case download.MaybeFile:
		s.maybeFile(named)
	case artifacts.ArtifactArgs:
		s.platformFile(named)
	case git.Repository:
		s.repository(named, s.traits.Delivery)
	case depot.NewSource:
		s.newSource(named)
	case depot.Wanted:
		if named.Manager == "" {
			s.anyManager()
		} else {
			s.packages(named)
		}
	case images.Pull:
		s.pull(named)
	case images.Made:
		s.noteMade(named)
	case command.Line:
		s.commandLine(named)
	case cmdline.Mention:
		s.moduleWorkload(named)
	case pymodule.ObjectArgs:
		s.objects(named)
	case command.Script:
		s.script(named)
	case module.Unchecked:
		s.gap(named.What, nil, errors.New(named.Why))
		s.unserved("its "+named.What, "the module's own way of fetching: "+named.Why, module.Unless{})
	default:
		s.gap("artifact", nil, fmt.Errorf("muster cannot check a %T", named))
	}
}

// gap notes a part of the task that may fetch what cannot be listed.
func (s *search) gap(what string, awaits *value.Unknown, err error) {
	s.gaps = append(s.gaps, rehearsal.Gap{
		Task: s.task.Event.Name, Pos: s.task.Event.Pos, Hosts: []string{s.task.Host}, What: what, Awaits: awaits, Err: err, NoLog: s.task.NoLog,
	})
}

// unknownOptions makes a gap of a template that gives the task whole options, any of which may be a reference.
func (s *search) unknownOptions() {
	templates := []value.Value{s.visit.Written.ArgsTemplate}
	if free, given := s.visit.Written.Args.Get("_raw_params"); given && !s.hasCommand {
		templates = append(templates, free)
	}
	for _, template := range templates {
		if template == nil {
			continue
		}
		if awaits, unknown := s.renderOrUnknown(template).(value.Unknown); unknown {
			s.gap("arguments", &awaits, nil)
		}
	}
}

// itself is the result of the task that is being searched.
func (s *search) itself() value.Unknown {
	return value.Unknown{Task: s.task.Event.Name, Pos: s.task.Event.Pos}
}

// add lists a want for a reference. It returns false when there is nothing to ask an origin.
func (s *search) add(kind store.Kind, reference string, unless module.Unless) (*preflight.Want, bool) {
	w := &preflight.Want{
		Ref: store.Ref{Kind: kind, Reference: shown(reference)}, Task: s.task.Event, Host: s.task.Host, NoLog: s.task.NoLog,
		Condition: s.condition, Tolerated: s.visit.Tolerated, Secrets: s.secrets, Unless: unless,
	}
	if unless.HasHole() {
		w.Condition = cmp.Or(w.Condition, s.pathAwaits)
	}
	s.wants = append(s.wants, w)
	if machine, err := s.machine(); err == nil {
		w.HostPlatform, _ = machine.Platform() // it only sorts the report
	} else if errors.Is(err, errNoAnswer) {
		s.gap("host", nil, err)
	}
	var err error
	if w.Target, err = s.task.Target(); err != nil {
		w.Outcome = preflight.Outcome{Verdict: preflight.Unverified, Reason: "unreachable", Detail: err.Error()}
	}
	if w.Reference != reference {
		w.Outcome = preflight.Outcome{Verdict: preflight.Unknown, Awaits: cmp.Or(s.awaits, new(s.itself()))}
	}
	return w, w.Outcome.Verdict == ""
}

// route settles where the request for a want leaves from, as the task's action would.
func (s *search) route(w *preflight.Want, server string, by module.Delivery) {
	via, err := artifacts.Via(s.task)
	ownLoopback := origin.IsLoopback((&url.URL{Host: server}).Hostname()) && !w.Target.IsLocal() && !origin.IsLoopback(w.Target.Host)
	w.Unlockable = w.Unlockable || ownLoopback && by != module.ByMuster
	w.Served = by == module.ByMuster || !ownLoopback && via != artifacts.ViaHosts && (by == module.ByEither || by == module.ByMusterIfPinned && s.task.Artifacts.Pinned())
	switch {
	case err != nil:
	case w.Served:
		w.Use, err = artifacts.UseOf(s.task, via)
	case s.visit.UnknownDelegate:
		w.Outcome = preflight.Outcome{Verdict: preflight.Unknown, Reason: "delegate", Awaits: s.visit.Awaits}
	default:
		w.Use, err = artifacts.HostUse(s.task)
	}
	w.Use.Route.Env = knownOf(w.Use.Route.Env)
	if err != nil {
		w.Outcome = preflight.Outcome{Verdict: preflight.Unverified, Reason: "unreachable", Detail: err.Error()}
	}
}

// knownOf leaves out the variables of an environment that only the run will set.
func knownOf(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return strings.HasSuffix(entry, "="+value.Text(value.Unknown{})) })
}

func invalid(err error) preflight.Outcome {
	return preflight.Outcome{Verdict: preflight.Missing, Reason: string(origin.Invalid), Detail: err.Error()}
}
