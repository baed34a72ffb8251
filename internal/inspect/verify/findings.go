package verify

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"muster/internal/inspect/verify/reference"
	"muster/internal/inspect/verify/trace"
	"muster/internal/run/engine"
	"muster/internal/session"
)

// mostPerResult bounds the findings of one task on one host.
const mostPerResult = 5

// findings turns a comparison into a Report.
type findings struct {
	*Report
	session *session.Session
	show    shower
	known   map[findingKey]*Finding
}

type findingKey struct {
	task                          Task
	reason, what, ansible, muster string
}

func (v *verification) report(c *comparison, ansible *reference.Outcome, muster *musterRun) *Report {
	r := &Report{
		Version: reportVersion, ReallyRan: []Task{}, Differences: []*Finding{}, NotCompared: []*Finding{},
		Ansible: Engine{v.Core.Version, ansible.Duration.Seconds(), ansible.ExitCode},
		Muster:  Engine{session.Version(), muster.Duration.Seconds(), muster.ExitCode},
	}
	f := findings{Report: r, session: v.Session, show: shower{muster.bus, v.options.Output.ShowSecrets}, known: map[findingKey]*Finding{}}
	for _, place := range slices.SortedFunc(maps.Keys(muster.ran), byPlace) {
		r.ReallyRan = append(r.ReallyRan, f.task(trace.Task{Place: place, Name: muster.ran[place]}))
	}
	f.count(c)
	f.mismatches(c.mismatches)
	f.stops(c)
	f.ends(c, &ansible.Run, &muster.Run)
	for _, task := range ansible.Refused {
		f.add("", Finding{Task: f.task(task), Reason: NoConsent, What: "this task"})
	}
	switch {
	case len(r.Differences) > 0:
		r.Result = Differ
	case r.Results == 0 || slices.ContainsFunc(r.NotCompared, func(f *Finding) bool { return f.Reason != Failed }):
		r.Result = Inconclusive
	default:
		r.Result = Agree
	}
	return r
}

func (f findings) task(t trace.Task) Task {
	return Task{Name: f.show.bus.MaskWritten(t.Name), File: fileOf(f.session, t.Place), Line: t.Line}
}

func (f findings) add(host string, one Finding) {
	key := findingKey{one.Task, one.Reason, one.What, one.Ansible, one.Muster}
	known := f.known[key]
	if known == nil {
		known, f.known[key] = &one, &one
		if one.Reason == "" {
			f.Differences = append(f.Differences, known)
		} else {
			f.NotCompared = append(f.NotCompared, known)
		}
	}
	if n := len(known.Hosts); host != "" && (n == 0 || known.Hosts[n-1] != host) {
		known.Hosts = append(known.Hosts, host)
	}
}

func (f findings) count(c *comparison) {
	tasks := map[trace.Place]bool{}
	for _, pairs := range c.pairs {
		for _, pair := range pairs {
			if pair.Ansible == nil || pair.Muster == nil {
				continue
			}
			f.Results++
			tasks[pair.Muster.Place] = true
			switch {
			case pair.Ansible.Status() != trace.Skipped || pair.Muster.Status() != trace.Skipped:
			case slices.ContainsFunc(pair.Muster.Items, func(item trace.Item) bool { return item.Args.Present() }):
				f.Unchecked++
			default:
				f.Skipped++
			}
		}
	}
	f.Hosts, f.Tasks = len(c.hosts), len(tasks)
}

func (f findings) mismatches(all []*mismatch) {
	for len(all) > 0 {
		first := all[0]
		n := 1
		for n < len(all) && continues(first, all[n]) {
			n++
		}
		for _, reason := range []string{"", Varies} {
			alike := slices.DeleteFunc(slices.Clone(all[:n]), func(m *mismatch) bool { return m.varies != (reason == Varies) })
			f.list(alike, reason)
		}
		all = all[n:]
	}
}

// continues reports whether two mismatches are about one result, or both about tasks that one engine did not reach.
func continues(first, next *mismatch) bool {
	return first.host == next.host && (first.pair == next.pair ||
		first.pair.Ansible == nil && next.pair.Ansible == nil || first.pair.Muster == nil && next.pair.Muster == nil)
}

func (f findings) list(alike []*mismatch, reason string) {
	for i, m := range alike {
		one := Finding{Task: f.task(m.pair.Task()), Reason: reason}
		if i == mostPerResult {
			one.What = "and " + strconv.Itoa(len(alike)-i) + " more from here on"
			f.add(m.host, one)
			return
		}
		if one.What = f.show.what(m); reason == "" {
			one.Ansible, one.Muster = f.show.values(m)
		}
		f.add(m.host, one)
	}
}

// stops notes where a host goes no further under either engine.
func (f findings) stops(c *comparison) {
	for _, host := range c.hosts {
		for _, pair := range c.pairs[host] {
			reason := pair.Muster.Status()
			if reason != pair.Ansible.Status() || reason != trace.Unreachable && (reason != trace.Failed || !pair.Muster.Stops) {
				continue
			}
			f.add(host, Finding{
				Task: f.task(pair.Task()), Reason: map[string]string{trace.Failed: Failed, trace.Unreachable: Unreachable}[reason], What: "what follows this task",
				Ansible: f.show.message(pair, pair.Ansible.Msg(0)), Muster: f.show.message(pair, pair.Muster.Msg(0)),
			})
			break
		}
	}
}

// ends notes runs that end differently, or that both end before their recap.
func (f findings) ends(c *comparison, ansible, muster *trace.Run) {
	describe := func(run *trace.Run) string {
		if run.Error == "" || run.ExitCode == engine.ExitFailed {
			return strconv.Itoa(run.ExitCode)
		}
		return fmt.Sprintf("%d: %s", run.ExitCode, f.show.text(run.Error))
	}
	one := Finding{What: "exit code", Ansible: describe(ansible), Muster: describe(muster)}
	switch {
	case c.exits != nil && c.exits.varies:
		one.Reason = Varies
	case c.exits != nil:
	case muster.ExitCode != engine.ExitOK && muster.ExitCode != engine.ExitFailed && muster.Error != "":
		one.Reason, one.What = Stopped, "the rest of the run"
	default:
		return
	}
	f.add("", one)
}
