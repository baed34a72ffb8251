package rehearse

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/artifact/lockfile"
	"muster/internal/inspect/doctor"
	"muster/internal/inspect/preflight"
	"muster/internal/inspect/preflight/summary"
	"muster/internal/run/engine/rehearsal"
	"muster/internal/run/event"
	"muster/internal/session"
	"muster/internal/session/console"
)

// noteNeeds has the lock say what the playbooks need beside a bundle, for `bundle create`, which does not read them.
func noteNeeds(ctx context.Context, runner *session.Runner, playbooks []string, found *preflight.Survey, report *summary.Report) {
	var names []string
	for _, playbook := range playbooks {
		names = append(names, portable(playbook))
	}
	lock, scope := runner.Pins.Lock, strings.Join(names, ",")
	lock.DropNotes(func(n lockfile.Note) bool { return n.Kind == lockfile.Needs && n.Scope == scope })
	note := func(topic, text string) {
		lock.AddNotes(lockfile.Note{Kind: lockfile.Needs, Topic: topic, Scope: scope, Text: text})
	}
	for _, n := range report.Needs {
		// A line's number would change the lock file with every edit.
		file := n.At[:max(strings.LastIndexByte(n.At, ':'), 0)]
		note(lockfile.Network, fmt.Sprintf("%s %s", summary.Place{Task: n.Task, At: portable(file)}, n.Fetches()))
	}
	// A role has tasks for systems that none of the hosts is.
	sawAll := !slices.ContainsFunc(found.Gaps, func(g rehearsal.Gap) bool { return g.What == "include" })
	bridged := false
	for _, f := range doctor.Examine(ctx, console.New(console.Streams{}), runner.NewRun(ctx), doctor.Request{Playbooks: playbooks}).Findings {
		if f.Status == doctor.Bridged && (f.Kind != "module" || !sawAll || slices.Contains(found.Actions, f.Name)) {
			bridged = true
			note(lockfile.AnsibleCore, "the "+f.Kind+" "+f.Name)
		}
	}
	if !bridged && runner.RanPython() {
		note(lockfile.AnsibleCore, "a case that a native module leaves to Python, which --profile shows")
	}
}

// portable leaves out the start of a path that is outside the project, and so differs between machines.
func portable(path string) string {
	parts := strings.Split(filepath.Clean(path), string(filepath.Separator))
	if !filepath.IsAbs(path) {
		return filepath.Join(parts...)
	}
	return filepath.Join(parts[max(len(parts)-3, 0):]...)
}

// afterRecording walks the playbooks once more, when the lock has all that the run could add.
func afterRecording(ctx context.Context, runner *session.Runner, playbooks []string) error {
	found, err := survey(ctx, runner, playbooks, "")
	if err != nil {
		return err
	}
	// What a task was unknown to fetch, the run has shown.
	found.Wants = slices.DeleteFunc(found.Wants, func(w *preflight.Want) bool { return w.Outcome.Verdict == preflight.Unknown && w.Obstacle == "" })
	found.Pinned = true
	report := summary.New(found, false, runner.Bus.Mask)
	noteNeeds(ctx, runner, playbooks, found, report)
	if text := report.NeedsText(); text != "" {
		runner.Bus.Emit(event.Message{Text: strings.TrimSpace(text)})
	}
	return nil
}

// recordedPackages returns what only a run can list, for the managers that the wants still use.
// With prune, the lock loses the sources of the others.
func recordedPackages(lock *lockfile.Lock, wants []*preflight.Want, prune bool) []lockfile.Entry {
	used := map[string]bool{}
	for _, w := range wants {
		used[w.Manager] = w.Manager != ""
	}
	lock.DropNotes(func(n lockfile.Note) bool { return prune && n.Kind == lockfile.Source && !used[n.Topic] })
	return slices.DeleteFunc(lock.Entries(), func(e lockfile.Entry) bool { return !used[e.About.Manager] })
}
