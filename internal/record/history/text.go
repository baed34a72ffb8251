package history

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"muster/internal/record/history/keep"
	"muster/internal/record/report"
)

// page builds text for a terminal out of tables.
type page struct{ strings.Builder }

// table writes rows under a header whose columns are parted by tabs. Without rows it writes nothing.
func table[T any](p *page, header string, items []T, cells func(T) []any) {
	if len(items) == 0 {
		return
	}
	if p.Len() > 0 {
		p.WriteString("\n")
	}
	var aligned strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	if header != "" {
		fmt.Fprintln(w, header)
	}
	for _, item := range items {
		for _, cell := range cells(item) {
			fmt.Fprint(w, report.InertLine(fmt.Sprint(cell)), "\t")
		}
		fmt.Fprintln(w)
	}
	_ = w.Flush() // a Builder takes everything
	for line := range strings.Lines(aligned.String()) {
		p.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
}

func (p *page) block(text string) {
	if text != "" {
		p.WriteString("\n" + strings.TrimRight(text, "\n") + "\n")
	}
}

// RunList is the answer of `runs list`.
type RunList []Run

// Text lays the runs out as a table.
func (runs RunList) Text() string {
	if len(runs) == 0 {
		return "No runs found.\n"
	}
	var p page
	table(&p, "RUN\tSTATUS\tSTARTED\tDURATION\tHOSTS\tTASKS\tCHANGED\tFAILED\tNAME", runs, func(r Run) []any {
		return []any{r.ID, r.Status, r.Started.Format(time.DateTime), r.Duration, r.Totals.Hosts, r.Totals.Tasks,
			r.Outcomes["changed"], r.Outcomes["failed"] + r.Outcomes["unreachable"], r.Title() + r.notes()}
	})
	return p.String()
}

func (r Run) notes() string {
	notes := r.Labels
	if r.Check {
		notes = append([]string{"check mode"}, notes...)
	}
	if r.Resumes != nil {
		notes = append([]string{fmt.Sprint("resumes run ", *r.Resumes)}, notes...)
	}
	if len(notes) == 0 {
		return ""
	}
	return " [" + strings.Join(notes, ", ") + "]"
}

// Text lays the run out as tables.
func (s Shown) Text() string {
	var p page
	r, status := s.Run, s.Run.Status
	if r.ExitCode != nil {
		status += fmt.Sprintf(" (exit code %d)", *r.ExitCode)
	}
	summary := [][]any{
		{"Run", fmt.Sprint(r.ID, ": ", r.Title(), r.notes())},
		{"Status", status},
		{"Started", fmt.Sprint(r.Started.Format(time.DateTime+" MST"), ", took ", r.Duration)},
		{"Command", r.Command},
		{"By", r.User + " on " + r.Controller + " in " + r.Directory},
		{"Versions", "muster " + r.Version + ", Ansible " + r.AnsibleVersion + " (" + r.Compat + ")"},
		{"Kept", r.Keeps()},
	}
	if r.Resumes != nil {
		summary = append(summary, []any{"Resumes", fmt.Sprint("run ", *r.Resumes)})
	}
	table(&p, "", summary, func(row []any) []any { return row })
	table(&p, "TASK\tPLAY\tNAME\tDURATION\tOUTCOMES", s.Tasks, func(t Task) []any { return []any{t.ID, t.PlayName, t.Name, t.Duration, state([]Task{t})} })
	table(&p, "HOST\tOUTCOMES", s.Hosts, func(h Host) []any { return []any{h.Name, h.Outcomes} })
	table(&p, "ARTIFACT\tPLATFORM\tDIGEST\tHOSTS", s.Artifacts, func(a Artifact) []any { return []any{a.Reference, a.Platform, a.Digest, len(a.Hosts)} })
	table(&p, "RECORD\tVALUE", s.Records, func(r Record) []any { return []any{r.Key, string(r.Value)} })
	table(&p, "IN MID-TASK\tHOST\tTASK\tFOR", s.MidTask, func(m MidTask) []any { return []any{m.Status, m.Host, m.TaskName, m.Duration} })
	table(&p, "STATUS\tHOST\tTASK\tDURATION\tMESSAGE", s.Results, func(r Result) []any { return []any{r.Status, r.Host, r.TaskName, r.Duration, r.Message} })
	bare := 0
	for _, result := range s.Results {
		var data bytes.Buffer
		if json.Indent(&data, result.Data, "", "    ") != nil {
			continue
		}
		if result.Kept == keep.Outcome {
			bare++
			continue
		}
		p.block(fmt.Sprintf("%s: [%s] %s\n%s%s", result.Status, result.Host, result.TaskName, result.Diff, &data))
	}
	if bare > 0 {
		p.block(report.Count(bare, "result") + " without details. " + Result{Kept: keep.Outcome}.Omission())
	}
	for _, problem := range s.Problems {
		p.block("[" + strings.ToUpper(problem.Level) + "]: " + problem.Text)
	}
	return p.String()
}

// Text lays the differences out as tables, followed by the diffs of the sources.
func (c Comparison) Text() string {
	var p page
	p.WriteString(RunList{c.A, c.B}.Text())
	if c.Same() {
		p.block(c.Sameness() + ".")
	}
	sides := fmt.Sprintf("\tDIFFERENCE\tRUN %d\tRUN %d", c.A.ID, c.B.ID)
	row := func(d Difference) []any { return []any{d.Name, d.Kind, d.A, d.B} }
	table(&p, "TASK"+sides+"\tON\tNOTE", c.Tasks, func(d Difference) []any { return append(row(d), someNames(d.Hosts), d.Note) })
	table(&p, "HOST"+sides, c.Hosts, row)
	table(&p, "ARTIFACT"+sides, c.Artifacts, row)
	table(&p, "SOURCE\tDIFFERENCE\tNOTE", c.Sources, func(d Difference) []any { return []any{d.Name, d.Kind, d.Note} })
	table(&p, "SOURCE\tDIFFERENCE\tNOTE", c.Unknown, func(name string) []any { return []any{name, "unknown", "too little was kept to tell"} })
	for _, source := range c.Sources {
		p.block(source.Diff)
	}
	p.block(c.Limits())
	return p.String()
}

func someNames(differences []Difference) string {
	const shown = 5
	var names []string
	for i, d := range differences {
		if i == shown {
			return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(differences)-shown)
		}
		names = append(names, d.Name)
	}
	return strings.Join(names, ", ")
}
