package verify

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"muster/internal/base/diag"
	"muster/internal/inspect/verify/trace"
	"muster/internal/project/playbook"
	"muster/internal/record/report"
	"muster/internal/run/engine/rehearsal"
	"muster/internal/run/event"
	"muster/internal/session"
	"muster/internal/session/console"
)

// consent holds the tasks that may really run although the run is in check mode. It does not change during a run.
type consent struct {
	*session.Session
	yes   bool
	given map[trace.Place]string
}

func newConsent(s *session.Session, yes bool) *consent {
	return &consent{Session: s, yes: yes, given: map[trace.Place]string{}}
}

func (c *consent) covers(place trace.Place) bool {
	_, named := c.given[place]
	return named || c.yes
}

func (c *consent) places() []trace.Place { return slices.Collect(maps.Keys(c.given)) }

// foresee asks about the tasks that a rehearsal finds. Those behind an include that it cannot follow are met in the run.
func (c *consent) foresee(ctx context.Context, runner *session.Runner, playbooks []string) error {
	found := &realTasks{places: trace.Places{}, names: map[trace.Place]string{}}
	// A rehearsal also warns of tasks that will never run.
	view := c.Console.View()
	c.Console.SetView(console.New(console.Streams{}).View())
	err := runner.Rehearse(ctx, playbooks, &rehearsal.Rehearsal{Visitor: found})
	if c.Console.SetView(view); err != nil || len(found.names) == 0 {
		return err
	}
	for place, name := range found.names {
		found.names[place] = c.Bus.Mask(name)
	}
	return c.ask(ctx, found.names)
}

// ask names the tasks, and returns nil if they may run.
func (c *consent) ask(ctx context.Context, tasks map[trace.Place]string) error {
	var list strings.Builder
	fmt.Fprintf(&list, "`check_mode: false` makes %s really run, under each engine and up to five times in all:", report.Count(len(tasks), "task"))
	for _, place := range slices.SortedFunc(maps.Keys(tasks), byPlace) {
		fmt.Fprintf(&list, "\n  %s:%d  %s", report.InertLine(fileOf(c.Session, place)), place.Line, report.InertLine(tasks[place]))
	}
	c.Console.Note(list.String())
	if !c.yes {
		answer := ""
		if console.IsTerminal(c.Console.Stdin) {
			var err error
			if answer, err = c.Console.Prompt(ctx, "Let them run? [y/N] ", false); err != nil {
				return err
			}
		}
		if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
			return session.OptionsError{Err: diag.Errorf(diag.Pos{}, "Those tasks need your consent, and have not run.").
				WithHelp("Give --yes to let them run, or leave them out with --skip-tags or --limit.")}
		}
	}
	maps.Copy(c.given, tasks)
	return nil
}

func byPlace(a, b trace.Place) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line) }

// realTasks is the rehearsal.Visitor that looks for tasks outside check mode.
type realTasks struct {
	mu     sync.Mutex
	places trace.Places
	names  map[trace.Place]string
}

func (r *realTasks) Visit(_ context.Context, v *rehearsal.Visit) {
	// One that cannot be rendered yet has no Check either, and may turn out to need consent.
	if v.Check || v.Written.Setting(playbook.CheckMode) == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.names[r.places.At(v.Written.Pos.Path(), int(v.Written.Pos.Line))] = v.Written.Title(v.Written.Name.S)
}

func (*realTasks) Wants(string) bool                    { return true }
func (*realTasks) Knows(string) bool                    { return true }
func (*realTasks) Gap(rehearsal.Gap)                    {}
func (*realTasks) Variants(*event.Task, string, string) {}
