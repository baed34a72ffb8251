package history

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// RunFilter selects runs. Empty fields match all.
type RunFilter struct {
	// Search holds words, each of which must be the run's number, or occur in its name, command, labels, user or
	// controller, in the name of one of its plays, tasks or hosts, or in a failure's message.
	Search                        string
	Status, Label, Host, Playbook string
	Since                         time.Time
	Page
}

const selectRuns = `SELECT id, status, name, playbook, command, directory, controller, user, version, ansible_version, compat,
	check_mode, exit_code, started, ended - started, labels, totals, outcomes, kept, resumes, schema FROM `

// Runs lists runs, the newest first.
func (s *Store) Runs(f RunFilter) ([]Run, error) {
	var where conditions
	where.add(f.Status != "", "status = ?", f.Status)
	where.add(f.Label != "", "EXISTS (SELECT 1 FROM json_each(labels) WHERE value = ?)", f.Label)
	where.add(f.Host != "", "id IN (SELECT run FROM hosts WHERE name = ?)", f.Host)
	where.add(f.Playbook != "", "instr(playbook, ?)", f.Playbook)
	where.add(!f.Since.IsZero(), "started >= ?", f.Since.UnixMicro())
	for _, word := range searchWords(f.Search) {
		where.mention(word)
	}
	return s.runs(where.sql()+" ORDER BY id DESC"+f.sql(), where.args...)
}

func (s *Store) runs(clauses string, args ...any) ([]Run, error) {
	table, err := s.settle()
	if err != nil {
		return nil, err
	}
	runs, err := list(s, func(r *Run) []any {
		return []any{&r.ID, &r.Status, &r.Name, &r.Playbook, &r.Command, &r.Directory, &r.Controller, &r.User, &r.Version,
			&r.AnsibleVersion, &r.Compat, &r.Check, &r.ExitCode, &r.Started, &r.Duration,
			asJSON{&r.Labels}, asJSON{&r.Totals}, asJSON{&r.Outcomes}, &r.Kept, &r.Resumes, &r.schema}
	}, selectRuns+table+clauses, args...)
	for i, run := range runs {
		if run.Status == Running {
			runs[i].Duration = Duration(time.Since(run.Started.Time).Seconds())
		}
	}
	return runs, err
}

// Run finds a run by its number, or by `last`, `last~1` and so on.
func (s *Store) Run(name string) (Run, error) {
	clauses, number := " WHERE id = ?", name
	if back, relative := strings.CutPrefix(name, "last~"); relative || name == "last" {
		clauses, number = " ORDER BY id DESC LIMIT 1 OFFSET ?", strings.Replace(back, "last", "0", 1)
	}
	n, err := strconv.ParseUint(number, 10, 63)
	if err != nil {
		return Run{}, fmt.Errorf("run %q is %w: name a run by its number, or as last, last~1 and so on", name, ErrNotFound)
	}
	runs, err := s.runs(clauses, int64(n))
	return first(runs, err, "run "+name)
}

// Attachments are the parts of a run that are short enough to be read whole.
type Attachments struct {
	Plays     []Play     `json:"plays"`
	Files     []File     `json:"files"`
	Artifacts []Artifact `json:"artifacts"`
	Records   []Record   `json:"records"`
	Problems  []Problem  `json:"problems"`
	MidTask   []MidTask  `json:"mid_task"`
}

// Attachments reads a run's plays, files, artifacts, records and problems, and the hosts in mid-task.
func (s *Store) Attachments(run int64) (a Attachments, err error) {
	if a.Plays, err = list(s, func(p *Play) []any { return []any{&p.ID, &p.Name, &p.Pattern, &p.Strategy, &p.Started, &p.Batches} },
		"SELECT id, name, pattern, strategy, started, batches FROM plays WHERE run = ? ORDER BY id", run); err != nil {
		return a, err
	}
	if a.Files, err = list(s, func(f *File) []any { return []any{&f.Path, &f.Digest, &f.Kept, &f.fingerprint} },
		"SELECT path, digest, kept, fingerprint FROM files WHERE run = ? ORDER BY path", run); err != nil {
		return a, err
	}
	if a.Artifacts, err = list(s, func(a *Artifact) []any { return []any{&a.Reference, &a.Platform, &a.Digest, &a.Size, asJSON{&a.Hosts}} },
		"SELECT reference, platform, digest, size, hosts FROM artifacts WHERE run = ? ORDER BY 1, 2", run); err != nil {
		return a, err
	}
	if a.Records, err = list(s, func(r *Record) []any { return []any{&r.Key, &r.Type, asJSON{&r.Value}} },
		"SELECT key, type, value FROM records WHERE run = ? ORDER BY key", run); err != nil {
		return a, err
	}
	if a.MidTask, err = s.midTask(run); err != nil {
		return a, err
	}
	a.Problems, err = list(s, func(p *Problem) []any { return []any{&p.Level, &p.Text} },
		"SELECT level, text FROM problems WHERE run = ? ORDER BY id", run)
	return a, err
}

// SourcesKept says which files have their text in the history.
const SourcesKept = "Text is kept of playbooks and, once a run has ended, of task files and templates, without what no_log covers. " +
	"Of other files the history can only tell whether they changed."

// Source returns what was kept of the text of a file that the run read.
func (s *Store) Source(run int64, path string) (string, error) {
	texts, err := list(s, func(text *string) []any { return []any{text} },
		"SELECT text FROM files JOIN texts USING (digest) WHERE run = ? AND path = ?", run, path)
	if err == nil && len(texts) == 0 {
		err = fmt.Errorf("the text of %q is %w. %s", path, ErrNotFound, SourcesKept)
	}
	return first(texts, err, path)
}
