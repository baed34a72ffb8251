package drift

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/run/engine/executor"
	"muster/internal/run/event"
)

// tally sorts findings into groups as they come, so that a host adds only its name to one that is known.
type tally struct {
	hosts, drifted                       map[string]bool
	changes, handlers, failures, unknown section
	// diffBytes is how much the groups' diffs take.
	diffBytes int
}

// mostDiffBytes bounds that, for a fleet on which every host has its own changes.
const mostDiffBytes = 16 << 20

func newTally() tally { return tally{hosts: map[string]bool{}, drifted: map[string]bool{}} }

// section holds tasks in the order in which the run has come to them.
type section struct {
	tasks     []*task
	byAddress map[string]*task
}

type task struct {
	event.TaskRef
	groups  []*group
	byExact map[digest]*group
}

type group struct {
	event.DriftGroup
	// alike is equal for the groups that differ only in the name of their first host. shown is that of its whole diff.
	alike, shown digest
}

func (t *tally) change(x *executor.Execution, o *executor.Outcome, c *change, cause *event.Cause) {
	finding, into := c.Finding, &t.changes
	if finding.Cause = cause; x.Step.Handling {
		into = &t.handlers
	} else {
		t.drifted[x.Host.Name] = true
	}
	masked := maskedOf(x, o, nil)
	finding.Item, finding.Delegate = labelOf(masked), delegateOf(masked)
	if g, isNew := into.add(x, finding, c.exact, c.alike); isNew {
		if t.diffBytes += len(g.Diff); t.diffBytes > mostDiffBytes && g.Diff != "" {
			g.Diff = "[The summary has no room for more diffs.]\n"
		}
	}
}

func (t *tally) failure(x *executor.Execution, o *executor.Outcome, cause *event.Cause) {
	told := value.NewDict()
	for _, key := range [...]string{"msg", "failed_when_result"} {
		if v, ok := o.Data.Get(key); ok {
			told.Set(key, v)
		}
	}
	masked := maskedOf(x, o, told)
	finding := event.Finding{Status: masked.Outcome(), Item: labelOf(masked), Delegate: delegateOf(masked), Cause: cause}
	if finding.Text = clip(strings.TrimSpace(masked.Data.Text("msg"))); masked.NoLog {
		finding.Uncompared = event.HiddenByNoLog
	} else if finding.Text == "" && o.Data.Flag("failed_when_result") {
		finding.Text = "failed_when holds"
	}
	t.failures.add(x, finding, digest{}, digest{})
}

// unjudged counts a loop as one, since its items have the same to say.
func (t *tally) unjudged(x *executor.Execution, why string, cause *event.Cause) {
	t.unknown.add(x, event.Finding{Status: "skipped", Text: why, Cause: cause}, digest{}, digest{})
}

// maskedOf returns an outcome's event, with the given data, as a sink would get it.
func maskedOf(x *executor.Execution, o *executor.Outcome, data *value.Dict) event.ItemResult {
	return x.Env.Bus.MaskResult(event.ItemResult{Label: o.Label, Result: event.Result{
		Task: x.Step.Event, Host: x.Host.Name, DelegatedTo: o.DelegateName(), NoLog: o.NoLog, Data: cmp.Or(data, value.NewDict()),
		Status: o.Status, Ignored: o.Ignored, Rescued: x.Step.Rescued,
	}})
}

func labelOf(r event.ItemResult) string {
	if r.Label == nil || r.NoLog {
		return ""
	}
	return clip(value.Text(r.Label))
}

func delegateOf(r event.ItemResult) string {
	if r.DelegatedTo == r.Host {
		return ""
	}
	return r.DelegatedTo
}

// add takes digests of what tells findings apart besides their words.
func (s *section) add(x *executor.Execution, f event.Finding, exact, alike digest) (_ *group, isNew bool) {
	step, host := x.Step.Event, x.Host.Name
	address := step.Pos.String() + step.Address.String()
	if x.Step.Handling {
		address = step.Pos.String() // whichever flush it is in
	}
	t := s.byAddress[address]
	if t == nil {
		if s.byAddress == nil {
			s.byAddress = map[string]*task{}
		}
		t = &task{TaskRef: refOf(step), byExact: map[digest]*group{}}
		s.byAddress[address], s.tasks = t, append(s.tasks, t)
	}
	words := strings.Join([]string{f.Item, f.Delegate, f.Text}, "\x00")
	kind := fmt.Sprint(f.Status, f.Uncompared, f.Applied)
	if f.Cause != nil {
		kind += fmt.Sprint(f.Cause.Pos, f.Cause.Guessed)
	}
	key, shown := digestOf(kind, words, string(exact[:])), digestOf(body(f.Diff))
	g := t.byExact[key]
	if isNew = g == nil; isNew {
		g = &group{DriftGroup: event.DriftGroup{Finding: f}, alike: digestOf(kind, withoutName(words, host), string(alike[:])), shown: shown}
		t.byExact[key], t.groups = g, append(t.groups, g)
	} else if g.shown != shown {
		g.Example = g.Hosts[0]
	}
	if isNew || g.Hosts[len(g.Hosts)-1] != host {
		g.Hosts = append(g.Hosts, host)
	}
	return g, isNew
}

// body leaves out the first headers of a diff, which may name a temporary file.
func body(diff string) string {
	_, hunks, _ := strings.Cut(diff, "\n@@")
	return cmp.Or(hunks, diff)
}

func (t *tally) summary() event.Drift {
	return event.Drift{
		Hosts: len(t.hosts), Drifted: slices.Sorted(maps.Keys(t.drifted)),
		Changes: t.changes.list(), Handlers: t.handlers.list(), Failures: t.failures.list(), Unjudged: t.unknown.list(),
	}
}

func (s *section) list() (tasks []event.DriftTask) {
	for _, t := range s.tasks {
		tasks = append(tasks, event.DriftTask{TaskRef: t.TaskRef, Groups: t.merged()})
	}
	return tasks
}

// merged joins the groups of one host each that differ only in its name. In a group of several, a name is no host's own.
func (t *task) merged() (groups []event.DriftGroup) {
	places := map[digest]int{}
	for _, g := range t.groups {
		own := g.DriftGroup
		if own.Hosts = distinct(slices.Clone(g.Hosts)); len(own.Hosts) == 1 {
			if at, known := places[g.alike]; known {
				groups[at].Example, groups[at].Hosts = groups[at].Hosts[0], append(groups[at].Hosts, own.Hosts[0])
				continue
			}
			places[g.alike] = len(groups)
		}
		groups = append(groups, own)
	}
	for i := range groups {
		groups[i].Hosts = distinct(groups[i].Hosts)
	}
	slices.SortStableFunc(groups, func(a, b event.DriftGroup) int {
		return cmp.Or(len(b.Hosts)-len(a.Hosts), strings.Compare(a.Hosts[0], b.Hosts[0]))
	})
	return groups
}
