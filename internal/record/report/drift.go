package report

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/run/event"
)

// The most hosts that a line names, and the most groups that a task shows, without -v.
const (
	mostNames  = 10
	mostGroups = 20
)

// driftView writes the summary of a check.
type driftView struct {
	*Console
	// write goes to standard error where a callback plugin has standard output, which a program may be reading.
	write func(tone, string)
}

func (c *Console) drift(d event.Drift) {
	v := driftView{c, c.line}
	switch c.Style {
	case JSON:
		return
	case Problems:
		v.write = c.errorLine
	}
	const title = "DRIFT "
	v.write(plain, "\n"+title+strings.Repeat("*", c.width()-len(title)))
	v.section("Changes", d.Changes, toneChanged)
	v.section("Handlers that follow from them", d.Handlers, toneChanged)
	v.section("Failures", d.Failures, toneError)
	v.section("Not judged", d.Unjudged, toneSkip)
	v.verdict(d)
}

func (v driftView) section(title string, tasks []event.DriftTask, t tone) {
	if len(tasks) == 0 {
		return
	}
	v.write(plain, title+":")
	for _, task := range tasks {
		v.write(plain, "  "+taskRef(task.TaskRef))
		shown := task.Groups[:v.atMost(len(task.Groups), mostGroups)]
		for _, g := range shown {
			v.group(task, g, t)
		}
		if rest := task.Groups[len(shown):]; len(rest) > 0 {
			v.write(t, fmt.Sprintf("    and %d more on %s; -v lists them", len(rest), v.hosts(hostsOf(rest))))
		}
	}
	v.write(plain, "")
}

func (v driftView) atMost(count, most int) int {
	if v.Verbosity > 0 {
		return count
	}
	return min(count, most)
}

func taskRef(task event.TaskRef) string {
	return InertLine("[" + strings.TrimSpace(task.Name) + "] at " + task.Pos.FileLine())
}

func hostsOf(groups []event.DriftGroup) (hosts []string) {
	for _, g := range groups {
		hosts = append(hosts, g.Hosts...)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

func (v driftView) hosts(names []string) string {
	shown := v.atMost(len(names), mostNames)
	list := strings.Join(names[:shown], ", ")
	if shown < len(names) {
		list += fmt.Sprintf(" and %d more", len(names)-shown)
	}
	return InertLine(Count(len(names), "host") + " (" + list + ")")
}

func (v driftView) group(task event.DriftTask, g event.DriftGroup, t tone) {
	var words []string
	if g.Status != "changed" && g.Status != "skipped" {
		words = append(words, g.Status+":")
	}
	if g.Item != "" {
		words = append(words, "(item="+g.Item+")")
	}
	if g.Delegate != "" {
		words = append(words, "(on "+g.Delegate+")")
	}
	if g.Text != "" {
		words = append(words, g.Text)
	} else if g.Uncompared == event.HiddenByNoLog {
		words = append(words, "hidden by no_log")
	} else if g.Status == "changed" {
		words = append(words, "changed")
	}
	v.write(t, "    "+v.hosts(g.Hosts)+": "+InertLine(strings.Join(words, " ")))
	const indent = "      "
	for _, note := range notes(task, g) {
		v.write(plain, indent+InertLine(note))
	}
	for t, line := range diffTones(g.Diff) {
		v.write(t, indent+line)
	}
}

func notes(task event.DriftTask, g event.DriftGroup) (notes []string) {
	if c := g.Cause; c != nil {
		notes = append(notes, because(task, g.Status, *c))
	}
	if g.Applied {
		notes = append(notes, "This was done for real, under check_mode: false.")
	}
	if g.Example != "" && g.Status != "changed" {
		notes = append(notes, "As on "+g.Example+"; the others differ only in their own names.")
	} else if g.Example != "" {
		notes = append(notes, "As on "+g.Example+"; the others differ only in their own names or in unchanged lines.")
	}
	if why := map[event.Uncompared]string{
		event.HiddenByNoLog: "no_log hides it", event.DiffRefused: "the task has diff: false",
		event.PartlyMasked: "secrets are not compared", event.NoDiff: "there is no diff",
	}[g.Uncompared]; why != "" && len(g.Hosts) > 1 {
		notes = append(notes, "It may differ between these hosts: "+why+".")
	}
	return notes
}

func because(task event.DriftTask, status string, c event.Cause) string {
	verb := "Follows"
	if c.Guessed {
		verb = "Probably follows"
	}
	switch {
	case c.Pos.String() == task.Pos.String() && c.Unjudged:
		return "Follows from check mode, which does not run this task."
	case c.Pos.String() == task.Pos.String() && c.Guessed:
		return verb + " from a change not made, which is this task's own."
	case status == "changed":
		return "A real run may differ: it reads the result of " + taskRef(c.TaskRef) + ", which check mode does not run."
	case c.Unjudged:
		return verb + " from a task that check mode does not run: " + taskRef(c.TaskRef)
	}
	return verb + " from a change not made: " + taskRef(c.TaskRef)
}

// verdict never says that there is no drift without saying what was not looked at.
func (v driftView) verdict(d event.Drift) {
	whole := len(d.Unjudged)+len(d.Unfinished)+len(d.Failures) == 0 && !d.CutShort
	switch {
	case len(d.Drifted) > 0:
		text := fmt.Sprintf("Drift on %d of %s, in %s.", len(d.Drifted), Count(d.Hosts, "host"), Count(len(d.Changes), "task"))
		if slices.ContainsFunc(d.Changes, func(task event.DriftTask) bool {
			return slices.ContainsFunc(task.Groups, func(g event.DriftGroup) bool { return g.Unshown })
		}) {
			text += " --diff adds the diffs."
		}
		v.write(toneChanged, text)
	case d.Hosts == 0:
		v.write(toneWarn, "No host was checked.")
	case whole:
		v.write(toneOK, "No drift on "+Count(d.Hosts, "host")+".")
	default:
		v.write(toneWarn, "No change was found on "+Count(d.Hosts, "host")+", but not everything was checked.")
	}
	if len(d.Unjudged) > 0 {
		v.write(toneSkip, "Check mode could not judge "+Count(len(d.Unjudged), "task")+".")
	}
	if len(d.Unfinished) > 0 {
		v.write(toneError, "Not checked to the end: "+v.hosts(d.Unfinished)+".")
	}
	if d.CutShort {
		v.write(toneError, "The run ended early, so later tasks and plays were not checked.")
	}
}

func describeDrift(d event.Drift) *value.Dict {
	tasks := func(tasks []event.DriftTask) *value.List {
		list := value.NewList()
		for _, task := range tasks {
			groups := value.NewList()
			for _, g := range task.Groups {
				groups.Append(describeGroup(g))
			}
			list.Append(object("name", task.Name, "source", position(task.Pos), "groups", groups))
		}
		return list
	}
	return object("hosts", d.Hosts, "drifted", value.Strings(d.Drifted), "unfinished", value.Strings(d.Unfinished), "cut_short", d.CutShort,
		"changes", tasks(d.Changes), "handlers", tasks(d.Handlers), "failures", tasks(d.Failures), "unjudged", tasks(d.Unjudged))
}

func describeGroup(g event.DriftGroup) *value.Dict {
	fields := object("hosts", g.Hosts, "status", g.Status, "text", g.Text)
	for key, text := range object("item", g.Item, "delegated_to", g.Delegate, "diff", g.Diff, "example", g.Example, "uncompared", string(g.Uncompared)).Fields() {
		if value.Truthy(text) {
			fields.Set(key, text)
		}
	}
	if g.Applied {
		fields.Set("applied", value.Bool(true))
	}
	if c := g.Cause; c != nil {
		fields.Set("cause", object("name", c.Name, "source", position(c.Pos), "unjudged", c.Unjudged, "guessed", c.Guessed))
	}
	return fields
}
