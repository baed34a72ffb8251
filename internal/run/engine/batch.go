package engine

import (
	"context"
	"slices"
	"strings"
	"sync"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/py/pyregex"
	"muster/internal/run/event"
	"muster/internal/template/jinja"
)

// batch is one pass of a play over some of its hosts: all of them, unless the play has `serial`.
type batch struct {
	*Engine
	ctx      context.Context
	stop     context.CancelCauseFunc
	settings *Settings
	play     *vars.Play
	event    *event.Play
	members  []*host
	lists    hostLists

	// coordinating is held by a walker except while hosts work. Only the free strategy has more than one walker.
	coordinating sync.Mutex
	independent  bool
	crew         crew
	forks        limiter
	throttles    map[diag.Pos]limiter
	work         *workInHand

	handlers handlerIndex
	// lost counts the hosts that have failed for good, for max_fail_percentage.
	lost     int
	endsPlay bool
}

// limiter bounds how many hosts do something at once. The nil limiter has no bound.
type limiter chan struct{}

func (l limiter) hold() (release func()) {
	if l == nil {
		return func() {}
	}
	l <- struct{}{}
	return func() { <-l }
}

func (e *Engine) newBatch(ctx context.Context, play *vars.Play, settings *Settings, all, members []*host) *batch {
	b := &batch{Engine: e, ctx: ctx, work: newWorkInHand(), settings: settings, members: members, event: e.describePlay(play, settings, members)}
	b.lists.all, b.lists.batch = all, members
	b.play = &vars.Play{Play: play.Fork(), Title: value.String(settings.Name), Prompted: play.Prompted, Hosts: b.lists.list}
	return b
}

func (b *batch) run() error {
	b.lastBatch, b.crew = b, make(crew)
	defer b.crew.dismiss()
	run := b.ctx
	b.ctx, b.stop = context.WithCancelCause(run)
	defer b.stop(nil)
	defer b.watch(run)()
	b.Bus.Emit(event.PlayStarted{Play: b.event})
	for _, h := range b.members {
		if err := h.vars.Load(); err != nil {
			return err
		}
	}
	first, found, err := b.firstTask()
	if err != nil || !found {
		return err
	}
	switch name := b.settings.strategy; strategyNamed(name) {
	case "linear", "debug":
		err = b.walk(first, b.members)
	case "free":
		err = b.walkEach(first, false)
	case "host_pinned":
		err = b.walkEach(first, true)
	default:
		err = diag.Errorf(value.PosOf(b.play.Strategy).Or(b.play.Pos), "Invalid play strategy specified: %s", name).
			WithHelp("Use linear, free, host_pinned or debug; strategy plugins cannot run in muster.")
	}
	for _, h := range b.members {
		if h.failed = h.failing && !h.pardoned || h.barred; !h.failing {
			h.rescuedIn = b
		}
		h.out.Store(h.failed || h.unreachable)
	}
	return err
}

// strategyNamed returns "" for a strategy that muster does not have. Mitogen's are Ansible's with another transport.
func strategyNamed(name string) string {
	name = strings.TrimPrefix(name[strings.LastIndex(name, ".")+1:], "mitogen_")
	if name == "linear" || name == "free" || name == "host_pinned" || name == "debug" {
		return name
	}
	return ""
}

// HasStrategy reports whether a play can name this strategy.
func HasStrategy(name string) bool { return strategyNamed(name) != "" }

// walkEach lets every host go through the play at its own pace. Pinned hosts keep their fork until they finish.
func (b *batch) walkEach(first *playbook.Task, pinned bool) error {
	if b.settings.maxFailPercentage >= 0 {
		b.warnf(b.play.Pos, "Using max_fail_percentage with the free strategy is not supported, as tasks are executed independently on each host")
	}
	var forks limiter
	if b.Config.ForksSet {
		forks = make(limiter, b.Config.Forks)
	}
	if !pinned {
		b.forks, forks = forks, nil
	}
	b.independent, b.throttles = true, map[diag.Pos]limiter{}
	var walkers sync.WaitGroup
	for _, h := range b.members {
		release := forks.hold()
		walkers.Go(func() {
			defer release()
			if pinned {
				h.pinnedFork = b.limits.Fork()
				defer func() {
					h.pinnedFork.Release()
					h.pinnedFork = nil
				}()
			}
			if err := b.walk(first, []*host{h}); err != nil {
				b.stop(err)
			}
		})
	}
	walkers.Wait()
	return context.Cause(b.ctx)
}

// walk takes hosts through the play in step with each other, starting at the first task if one is given.
func (b *batch) walk(first *playbook.Task, hosts []*host) error {
	b.coordinating.Lock()
	defer b.coordinating.Unlock()
	w := &walker{batch: b}
	if err := w.task(frame{}, b.play.Gather, those(hosts, b.needsFacts)); err != nil {
		return err
	}
	if b.play.Validate != nil {
		if err := w.task(frame{}, b.play.Validate, hosts); err != nil {
			return err
		}
	}
	w.skipUntil = first
	flush := []playbook.Step{&playbook.Task{Kind: playbook.MetaTask, Implicit: true}}
	for _, section := range b.play.Sections {
		steps := slices.Concat(section, flush)
		if b.settings.forceHandlers {
			steps = []playbook.Step{&playbook.Block{Body: section, Always: flush}}
		}
		if err := w.steps(frame{}, steps, hosts); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) needsFacts(h *host) bool {
	wanted := boolOr(b.settings.gatherFacts, b.Config.Gathering != "explicit")
	return wanted && (b.Config.Gathering != "smart" || !h.vars.Facts().Flag(vars.GatheredFact))
}

// firstTask finds where --start-at-task starts. It reports false for a play that lies wholly before that.
func (b *batch) firstTask() (*playbook.Task, bool, error) {
	if b.StartAt == "" {
		return nil, true, nil
	}
	matches := func(name string) bool { return name == b.StartAt || name != "" && pyregex.Fnmatch(b.StartAt, name) }
	if matches(b.play.Gather.Name.S) {
		b.StartAt = ""
		return nil, true, nil
	}
	for t := range playbook.Tasks(b.play.Steps()) {
		if !matches(t.Name.S) && !matches(t.Title(t.Name.S)) {
			continue
		}
		tags, err := b.TagsOf(b.ctx, b.play, t)
		if err != nil || b.Tags.Selects(tags) {
			b.StartAt = ""
			return t, true, err
		}
	}
	return nil, false, nil
}

// evaluator renders with a task's variables on a host. Without a host, it has only what the play defines.
func (b *batch) evaluator(t *playbook.Task, h *host) (*jinja.Evaluator, error) {
	var own *vars.Host
	if h != nil {
		own = h.vars
	}
	scope, err := b.Vars.Scope(b.ctx, b.play, t, own)
	return b.Jinja.Evaluator(b.ctx, scope), err
}

// TagsOf renders a task's tags, those it inherits included.
func (e *Engine) TagsOf(ctx context.Context, play *vars.Play, t *playbook.Task) ([]string, error) {
	var tags []string
	for _, tag := range t.Tags {
		if text, ok := value.AsString(tag); !ok || jinja.IsTemplate(text) {
			scope, err := e.Vars.Scope(ctx, play, t, nil)
			if err == nil {
				tag, err = e.Jinja.Evaluator(ctx, scope).Resolve(tag)
			}
			if err != nil {
				return nil, diag.At(t.Pos, err)
			}
		}
		tags = append(tags, texts(tag)...)
	}
	slices.Sort(tags)
	return slices.Compact(tags), nil
}
