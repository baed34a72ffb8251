// Package find collects the references of the tasks that a rehearsal comes to.
package find

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"muster/internal/base/diag"
	"muster/internal/host/module"
	"muster/internal/inspect/preflight"
	"muster/internal/run/action/artifacts"
	"muster/internal/run/action/catalog"
	"muster/internal/run/engine/rehearsal"
	"muster/internal/run/event"
)

// Finder is a rehearsal.Visitor.
type Finder struct {
	// assumed is the platform that every host is taken to have. It is nil when hosts have their own.
	assumed *artifacts.Machine

	mu       sync.Mutex
	wants    map[string][]*preflight.Want
	unserved []*preflight.Want
	actions  []string
	gaps     []rehearsal.Gap
	variants []preflight.Variants
	foreign  []preflight.ForeignPull
	// machines and explained hold a func for each key, which works its answer out once.
	machines, explained sync.Map
	// made holds the task that makes each image on each host.
	made map[madeImage]maker
	// sources go by the host that acts.
	sources map[string]*sources
	// documents go by the host that acts, in the order of its tasks.
	documents map[string][]document
	lookups   *lookups
	cluster   artifacts.Cluster
}

// New returns a Finder and the rehearsal that feeds it. Given a platform, every host is taken to have that one.
func New(platform string) (*Finder, *rehearsal.Rehearsal) {
	f := &Finder{wants: map[string][]*preflight.Want{}, made: map[madeImage]maker{}, sources: map[string]*sources{}}
	f.documents, f.lookups = map[string][]document{}, &lookups{Finder: f, pending: map[string][]*preflight.Want{}}
	r := &rehearsal.Rehearsal{Visitor: f, Lookups: f.lookups}
	if platform != "" {
		f.assumed = new(machineFor(platform))
		r.Facts = factsOf(*f.assumed)
	}
	return f, r
}

// Survey returns what has been found, host by host.
func (f *Finder) Survey() *preflight.Survey {
	survey := &preflight.Survey{Gaps: f.gaps, Variants: f.variants, Unserved: f.unserved, Actions: f.actions, Foreign: f.foreign}
	for _, host := range slices.Sorted(maps.Keys(f.wants)) {
		survey.Wants = append(survey.Wants, f.wants[host]...)
	}
	return survey
}

// Wants implements rehearsal.Visitor.
func (f *Finder) Wants(action string) bool {
	return catalog.Traits(action).NamesArtifacts() || writesDocuments(action) || bearsOnSources(action) || isOtherManager(action)
}

// Knows implements rehearsal.Visitor.
func (f *Finder) Knows(action string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Contains(f.actions, action) {
		f.actions = append(f.actions, action)
	}
	return !catalog.Traits(action).FetchesUnlisted
}

// Gap implements rehearsal.Visitor.
func (f *Finder) Gap(gap rehearsal.Gap) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.gaps = append(f.gaps, gap)
}

// Variants implements rehearsal.Visitor.
func (f *Finder) Variants(task *event.Task, mode, description string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	found := preflight.Variants{Task: task.Name, Pos: task.Pos, Mode: mode, Description: description}
	if !slices.Contains(f.variants, found) {
		f.variants = append(f.variants, found)
	}
}

// Visit implements rehearsal.Visitor.
func (f *Finder) Visit(ctx context.Context, v *rehearsal.Visit) {
	defer f.noteSourceChanges(v)
	if writesDocuments(v.Action.Name) && v.Fault == nil {
		(&search{finder: f, ctx: ctx, visit: v, task: v.Task, condition: v.Awaits}).noteDocument()
	}
	if !v.Traits().NamesArtifacts() && !isOtherManager(v.Action.Name) {
		return
	}
	s := f.search(ctx, v, v.Task)
	wants := s.wants
	if s.awaits != nil && v.Fault == nil && slices.ContainsFunc(wants, isUnknown) {
		wants = f.withGuesses(ctx, v, s)
	}
	for _, w := range wants {
		if v.Fault != nil {
			w.Outcome = faultOutcome(v)
		}
		w.Variables, w.Holder = s.explain(w.Reference)
	}
	wants = s.forHosts(wants)
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, w := range wants {
		f.wants[w.Host] = append(f.wants[w.Host], w)
	}
	f.gaps, f.foreign = append(f.gaps, s.gaps...), append(f.foreign, s.foreign...)
	f.unserved = append(f.unserved, s.needs...)
}

func isUnknown(w *preflight.Want) bool { return w.Outcome.Verdict == preflight.Unknown }

// withGuesses adds the references that the task has if the doubtful tasks before it all run, or if none does.
func (f *Finder) withGuesses(ctx context.Context, v *rehearsal.Visit, unsure *search) []*preflight.Want {
	wants, guessed := unsure.wants, false
	for _, task := range v.Guesses() {
		for _, w := range f.search(ctx, v, task).wants {
			if !isUnknown(w) && !slices.ContainsFunc(wants, func(other *preflight.Want) bool { return other.Ref == w.Ref }) {
				w.Condition = cmp.Or(w.Condition, unsure.awaits)
				wants, guessed = append(wants, w), true
			}
		}
	}
	// A task that runs on the same condition as set its variables has nothing else to wait for.
	if guessed && v.Awaits != nil && *v.Awaits == *unsure.awaits {
		return slices.DeleteFunc(wants, isUnknown)
	}
	return wants
}

func faultOutcome(v *rehearsal.Visit) preflight.Outcome {
	detail := v.Fault.Error()
	if v.NoLog && !v.Certain {
		detail = "(hidden by no_log)"
	}
	if v.Certain {
		return preflight.Outcome{Verdict: preflight.Missing, Reason: "undefined variable", Detail: detail}
	}
	return preflight.Outcome{Verdict: preflight.Unknown, Reason: "cannot be rendered yet", Detail: detail}
}

// explain finds a reference's variables, on the first host that has it.
func (s *search) explain(reference string) (variables []preflight.Variable, holder string) {
	type key struct {
		task      diag.Pos
		reference string
	}
	once, _ := s.finder.explained.LoadOrStore(key{s.visit.Event.Pos, reference}, sync.OnceValues(func() ([]preflight.Variable, string) { return s.variablesOf(reference) }))
	return once.(func() ([]preflight.Variable, string))()
}

// shown puts something readable in place of the parts that are not known.
func shown(text string) string { return strings.ReplaceAll(text, module.Hole, "{{ ? }}") }
