package find

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"muster/internal/artifact/cmdline"
	"muster/internal/artifact/origin"
	"muster/internal/artifact/store"
	"muster/internal/base/value"
	"muster/internal/inspect/preflight"
	"muster/internal/run/action"
	"muster/internal/run/action/artifacts"
	"muster/internal/run/engine"
	"muster/internal/template/jinja"
)

// reading is the search of one task on one host for its references.
type reading struct {
	*Finder
	ctx    context.Context
	visit  *engine.Visit
	task   *action.Task
	source artifacts.Source

	// args hold no unknown value. An option that names the artifact has a cmdline.Hole for each unknown part,
	// for which it awaits a task; any other option is left out.
	args   *value.Dict
	awaits *value.Unknown
	// condition is what decides whether the task fetches anything.
	condition *value.Unknown
	wants     []*preflight.Want
	gaps      []engine.Gap
	secrets   artifacts.Secrets
}

func (f *Finder) read(ctx context.Context, v *engine.Visit, task *action.Task) *reading {
	r := &reading{Finder: f, ctx: ctx, visit: v, task: task, source: artifacts.SourceOf(task.Action.Name), condition: v.Awaits}
	r.takeArguments()
	r.secrets = append(r.secrets, artifacts.SecretsOf(task.Action.Name, r.args)...)
	switch r.source.Style {
	case artifacts.Download:
		r.download()
	case artifacts.Archive:
		r.archive()
	case artifacts.Request:
		r.request()
	case artifacts.Packages:
		r.packages()
	case artifacts.Repository:
		r.repository()
	case artifacts.Container:
		r.container()
	case artifacts.CommandLine:
		r.commandLine()
	}
	if task.Action.Name == scriptAction || task.Action.Name == expectAction {
		r.script()
	}
	r.noteMadeImages()
	if r.wants == nil && r.gaps == nil {
		r.unknownOptions()
	}
	return r
}

func (r *reading) takeArguments() {
	r.args = value.NewDict()
	for option, v := range cmp.Or(r.task.Args, r.visit.Written.Args).Fields() {
		if r.task.Args == nil {
			v = r.renderOrUnknown(v)
		}
		awaits, unknown := value.FindUnknown(v)
		switch {
		case value.IsOmit(v):
		case !unknown:
			r.args.Set(option, v)
		case slices.Contains(r.source.Options, option) || makesImages(r.task.Action.Name) && option == "name":
			raw, _ := r.visit.Written.Args.Get(option)
			r.awaits = cmp.Or(r.awaits, &awaits)
			r.args.Set(option, r.withHoles(raw, v))
		case slices.Contains([]string{"state", "pull", "source", "remote_src", "creates", "removes"}, option):
			r.condition = cmp.Or(r.condition, &awaits)
		}
	}
}

func (r *reading) itself() value.Unknown {
	return value.Unknown{Task: r.task.Event.Name, Pos: r.task.Event.Pos}
}

func (r *reading) renderOrUnknown(raw value.Value) value.Value {
	if v, err := r.task.Eval.Resolve(raw); err == nil {
		return v
	}
	return r.itself()
}

// withHoles renders what it can of an argument whose value v is not wholly known.
func (r *reading) withHoles(raw, v value.Value) value.Value {
	if list, isList := v.(*value.List); isList {
		written, _ := raw.(*value.List)
		filled := value.NewList()
		for i, item := range list.Items() {
			if _, unknown := value.FindUnknown(item); unknown && written.Len() == list.Len() {
				item = r.withHoles(written.At(i), item)
			} else if unknown {
				item = value.String(cmdline.Hole)
			}
			filled.Append(item)
		}
		return filled
	}
	text, _ := raw.(value.Str)
	if !jinja.IsTemplate(text.S) || strings.Contains(text.S, "{%") {
		return value.String(cmdline.Hole)
	}
	var out strings.Builder
	for piece := range strings.SplitAfterSeq(text.S, "}}") {
		before, expression, found := strings.Cut(piece, "{{")
		if out.WriteString(before); found {
			out.WriteString(r.piece(text.Part("{{" + expression)))
		}
	}
	return value.String(out.String())
}

// piece renders one {{ }}.
func (r *reading) piece(template value.Str) string {
	rendered := r.renderOrUnknown(template)
	if _, unknown := value.FindUnknown(rendered); unknown {
		return cmdline.Hole
	}
	r.secrets = r.secrets.With(rendered)
	return value.Text(rendered)
}

// add lists a want for a reference. It returns false when there is nothing to ask an origin.
func (r *reading) add(kind store.Kind, reference string) (*preflight.Want, bool) {
	w := &preflight.Want{
		Ref: store.Ref{Kind: kind, Reference: shown(reference)}, Task: r.task.Event, Host: r.task.Host, NoLog: r.task.NoLog,
		Condition: r.condition, Tolerated: r.visit.Tolerated, Secrets: r.secrets,
	}
	r.wants = append(r.wants, w)
	if machine, err := r.machine(); err == nil {
		w.HostPlatform, _ = machine.Platform() // it only sorts the report
	} else if errors.Is(err, errNoAnswer) {
		r.gap("host", nil, err)
	}
	var err error
	if w.Target, err = r.task.Target(); err != nil {
		w.Outcome = preflight.Outcome{Verdict: preflight.Unverified, Reason: "unreachable", Detail: err.Error()}
	}
	if w.Reference != reference {
		w.Outcome = preflight.Outcome{Verdict: preflight.Unknown, Awaits: cmp.Or(r.awaits, new(r.itself()))}
	}
	return w, w.Outcome.Verdict == ""
}

// fetcher says who is able to fetch something.
type fetcher uint8

const (
	hostOnly fetcher = iota
	// whenPinned is for what muster delivers only under a lock file or a bundle.
	whenPinned
	either
	musterOnly
)

// route settles where the request for a want leaves from, as the task's action would.
func (r *reading) route(w *preflight.Want, server string, who fetcher) {
	via, err := artifacts.Via(r.task)
	ownLoopback := origin.IsLoopback((&url.URL{Host: server}).Hostname()) && !w.Target.IsLocal() && !origin.IsLoopback(w.Target.Host)
	w.Unlockable = w.Unlockable || ownLoopback && who != musterOnly
	w.Served = who == musterOnly || !ownLoopback && via != artifacts.ViaHosts && (who == either || who == whenPinned && r.task.Artifacts.Pinned())
	switch {
	case err != nil:
	case w.Served:
		w.Use, err = artifacts.UseOf(r.task, via)
	case r.visit.UnknownDelegate:
		w.Outcome = preflight.Outcome{Verdict: preflight.Unknown, Reason: "delegate", Awaits: r.visit.Awaits}
	default:
		w.Use, err = artifacts.HostUse(r.task)
	}
	w.Use.Route.Env = slices.DeleteFunc(w.Use.Route.Env, func(entry string) bool { return strings.HasSuffix(entry, "="+value.Text(value.Unknown{})) })
	if err != nil {
		w.Outcome = preflight.Outcome{Verdict: preflight.Unverified, Reason: "unreachable", Detail: err.Error()}
	}
}

func invalid(err error) preflight.Outcome {
	return preflight.Outcome{Verdict: preflight.Missing, Reason: string(origin.Invalid), Detail: err.Error()}
}
