package drift

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"muster/internal/base/credential"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/record/report"
	"muster/internal/run/engine/executor"
	"muster/internal/run/event"
)

// change is what one item would do. All of it is made from masked data, so that not even the groups tell secrets apart.
type change struct {
	event.Finding
	// exact is equal for the same change, and alike too where that differs only in the hosts' own names.
	exact, alike digest
}

func describe(it *executor.Item, told *executor.Report) *change {
	o, c := &it.Outcome, &change{}
	c.Status, c.Applied = "changed", o.Args != nil && !told.Check && !it.Step.Action.Local
	if o.NoLog || it.Step.Event.NoLog {
		c.Uncompared = event.HiddenByNoLog
		return c
	}
	data := value.NewDict().Set("args", o.Args.Copy()).Set("answer", telling(o.Data))
	if told.Diff != nil && !told.Refused {
		data.Set("diff", told.Diff)
	}
	data = it.Env.Bus.MaskResult(event.ItemResult{Result: event.Result{Task: it.Step.Event, Data: data}}).Data
	args, diff := data.Dict("args"), readDiffs(data, told.Shown || told.Traits.Effect == module.OnlyWritesFiles)
	essence := diff.essence.String()
	switch {
	case told.Refused:
		c.Uncompared = event.DiffRefused
	case essence == "" || diff.skipped:
		c.Uncompared = event.NoDiff
		// What the task asks for, and what the module answers, is then all there is to go by.
		essence += value.Repr(credential.ChangeNamed("", args, func(value.Str) value.Str { return value.String("") })) + value.Repr(data.Dict("answer"))
	case strings.Contains(essence, event.Mask):
		c.Uncompared = event.PartlyMasked
	}
	if it.Step.Action.Local || told.Traits.RunsCommand {
		c.Uncompared = ""
	}
	if diff.parts == nil && args.Text("state") != "" {
		diff.parts = []string{args.Text("state")}
	}
	c.Text = clip(strings.Trim(subject(args)+": "+strings.Join(diff.parts, ", "), ": "))
	if c.Unshown = !told.Shown && diff.essence.Len() > 0; told.Shown {
		c.Diff = head(report.ResultDiff(data, it.Env.Config.DiffContext))
	}
	c.exact, c.alike = digestOf(essence), digestOf(withoutName(essence, it.Host.Name))
	return c
}

// subject returns what a task is about, by the options that modules usually name it in.
func subject(args *value.Dict) string {
	for _, option := range [...]string{"dest", "path", "name", "pkg", "package", "deb", "repo", "user", "creates", "removes"} {
		switch v, _ := args.Get(option); v := v.(type) {
		case value.Str:
			return v.S
		case *value.List:
			var names []string
			for name := range v.All() {
				names = append(names, value.Text(name))
			}
			return strings.Join(names, ", ")
		}
	}
	return ""
}

// telling returns the keys in which modules without a diff say what they would do. The others tend to describe the host.
func telling(result *value.Dict) *value.Dict {
	out := value.NewDict()
	for _, key := range [...]string{"before", "after", "results", "previous", "commands"} {
		if v, ok := result.Get(key); ok {
			out.Set(key, v)
		}
	}
	return out
}

// diffs is what the diffs of one result come to.
type diffs struct {
	// essence has the changed lines, without headers, line numbers and the lines around them.
	essence strings.Builder
	// parts say in a few words, and without content, what changes.
	parts []string
	// skipped is set for a file that is too large for a diff, or no text.
	skipped bool
}

// heldBack is apt's count of the packages that the task is not about.
var heldBack = regexp.MustCompile(` and \d+ not upgraded`)

func readDiffs(data *value.Dict, showValues bool) *diffs {
	d, all := &diffs{}, data.List("diff").Items()
	if one := data.Dict("diff"); one != nil {
		all = []value.Value{one}
	}
	for _, item := range all {
		one, _ := item.(*value.Dict)
		if slices.ContainsFunc([]string{"dst_binary", "src_binary", "dst_larger", "src_larger"}, one.Has) {
			d.skipped, d.parts = true, append(d.parts, "content")
		}
		if before, after := one.Dict("before"), one.Dict("after"); before != nil || after != nil {
			d.states(before, after, showValues)
		} else if one.Has("before") && one.Has("after") {
			d.texts(one.Text("before"), one.Text("after"))
		}
		d.essence.WriteString(heldBack.ReplaceAllString(one.Text("prepared"), ""))
	}
	return d
}

func (d *diffs) texts(before, after string) {
	unified := report.Unified(report.Side{Text: before}, report.Side{Text: after}, 0)
	if unified == "" {
		return
	}
	// To make a file is not to add to one.
	fmt.Fprintln(&d.essence, before == "", after == "")
	_, hunks, _ := strings.Cut(unified, "\n@")
	counts := map[byte]int{}
	for line := range strings.Lines("@" + hunks) {
		if counts[line[0]]++; line[0] != '@' {
			d.essence.WriteString(line)
		}
	}
	d.parts = append(d.parts, fmt.Sprintf("+%d -%d lines", counts['+'], counts['-']))
}

func (d *diffs) states(before, after *value.Dict, showValues bool) {
	for _, key := range distinct(append(before.Names(), after.Names()...)) {
		old, _ := before.Get(key)
		now, _ := after.Get(key)
		old, now = cmp.Or(old, value.None), cmp.Or(now, value.None)
		if value.Equal(old, now) {
			continue
		}
		// A file's times are never those of another host's.
		if key == "mtime" || key == "atime" {
			d.essence.WriteString(key + "\n")
			d.parts = append(d.parts, key)
			continue
		}
		fmt.Fprintln(&d.essence, key, value.Repr(old), value.Repr(now))
		if showValues && isPlain(old) && isPlain(now) {
			key += " " + value.Text(old) + " -> " + value.Text(now)
		}
		d.parts = append(d.parts, key)
	}
}

func isPlain(v value.Value) bool {
	switch v.(type) {
	case *value.Dict, *value.List:
		return false
	}
	return true
}
