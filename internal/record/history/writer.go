package history

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/keyfile"
	"muster/internal/py/shellwords"
	"muster/internal/record/history/keep"
	"muster/internal/record/report"
	"muster/internal/run/event"
)

// mostProblems bounds the warnings that are kept of one run.
const mostProblems = 200

// writer turns one run's events into rows. It keeps the counts in memory, so that no page has to add results up.
type writer struct {
	// db has one connection, so statements stay prepared from one transaction to the next.
	db         *sql.DB
	statements map[string]*sql.Stmt
	lock       string
	key        keyfile.Key
	run        Run
	ended      time.Time
	bytes      int

	plays map[string]*playRow // by address
	tasks map[keep.TaskKey]*taskRow
	// These go by the events' IDs, of which a row may have many.
	playsByID map[int]*playRow
	tasksByID map[int]*taskRow
	midTask
	words vocabulary

	hosts     map[string]*hostRow
	files     map[string]*fileRow
	records   map[string]bool
	artifacts map[[3]string][]string
	problems  int

	// The transaction under way. The first error stops its later statements.
	staleTasks     map[*taskRow]bool
	staleHosts     map[*hostRow]bool
	staleInputs    map[string]bool
	staleArtifacts map[[3]string]int64
	err            error
}

func newWriter(db *sql.DB, lock string, key keyfile.Key) *writer {
	db.SetMaxOpenConns(1)
	controller, _ := os.Hostname()
	directory, _ := os.Getwd()
	return &writer{
		db: db, statements: map[string]*sql.Stmt{}, lock: filepath.Base(lock), key: key,
		run: Run{
			Status: Running, Controller: controller, User: report.UserName(), Directory: report.InertLine(directory),
			Labels: []string{}, Outcomes: Outcomes{},
		},
		plays: map[string]*playRow{}, tasks: map[keep.TaskKey]*taskRow{}, playsByID: map[int]*playRow{}, tasksByID: map[int]*taskRow{},
		midTask: midTask{passes: map[pass]*begun{}, rows: map[*taskRow]bool{}},
		hosts:   map[string]*hostRow{}, files: map[string]*fileRow{},
		records: map[string]bool{}, artifacts: map[[3]string][]string{},
	}
}

// write stores a batch in one transaction. After an error, closing the database rolls that back.
func (w *writer) write(batch []event.Timed) error {
	if len(batch) == 0 && !w.isStale() {
		return nil
	}
	w.staleTasks, w.staleHosts, w.staleArtifacts = map[*taskRow]bool{}, map[*hostRow]bool{}, map[[3]string]int64{}
	w.staleInputs = map[string]bool{}
	w.exec("BEGIN IMMEDIATE")
	if w.run.ID == 0 && w.err == nil {
		start := batch[0].At.UnixMicro()
		w.err = w.db.QueryRow(`INSERT INTO runs (status, lock, started, ended, directory, controller, user, schema)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
			Running, w.lock, start, start, w.run.Directory, w.run.Controller, w.run.User, len(migrations())).Scan(&w.run.ID)
	}
	for _, timed := range batch {
		w.ended = timed.At
		w.apply(timed.At, timed.Event)
	}
	w.saveMidTask()
	w.saveCounts()
	w.exec("COMMIT")
	return w.err
}

func (w *writer) exec(query string, args ...any) {
	if w.err == nil && w.statements[query] == nil {
		w.statements[query], w.err = w.db.Prepare(query)
	}
	if w.err == nil {
		_, w.err = w.statements[query].Exec(args...)
	}
}

func (w *writer) apply(at time.Time, e event.Event) {
	switch e := e.(type) {
	case keep.RunStarted:
		w.start(e)
	case event.PlayStarted:
		w.play(at, e.Play)
	case event.TaskStarted:
		w.taskStarted(at, e.Task)
	case event.HostStarted:
		w.hostStarted(at, e)
	case event.Recap:
		w.announced = nil
	case keep.Result:
		w.result(at, e)
	case event.Facts:
		w.facts(e)
	case keep.File:
		w.file(e)
	case keep.Input:
		w.input(e.Input)
	case event.ArtifactUsed:
		w.artifact(e)
	case event.Warning:
		w.problem("warning", e.String())
	case event.Error:
		w.problem("error", diag.Render(e.Err))
	case event.Record:
		w.records[e.Key] = true
		w.exec("REPLACE INTO records VALUES (?, ?, ?, ?)", w.run.ID, report.InertLine(e.Key), e.Type, report.StrictJSON(report.StoredValue(e.Value)))
	case event.Label:
		e.Name = report.InertLine(e.Name)
		w.run.Labels = e.Apply(w.run.Labels)
	case event.RunNamed:
		w.run.Name = report.InertLine(e.Name)
	case event.RunEnded:
		w.end(e)
	}
}

func (w *writer) start(e keep.RunStarted) {
	w.run.Playbook, w.run.Command = report.InertLine(strings.Join(e.Playbooks, " ")), report.InertLine(shellwords.Join(e.Command))
	w.exec(`UPDATE runs SET playbook = ?, command = ?, version = ?, ansible_version = ?, compat = ?, check_mode = ?, kept = ?,
		resumes = nullif(?, 0) WHERE id = ?`,
		w.run.Playbook, w.run.Command, e.Version, report.InertLine(e.AnsibleVersion), e.Profile, e.Check, string(e.Kept), e.Resumes, w.run.ID)
}

func (w *writer) end(e event.RunEnded) {
	w.run.ExitCode = &e.ExitCode
	switch {
	case e.Interrupted:
		w.run.Status = Interrupted
	case e.ExitCode != 0 && e.ExitCode != event.ExitDrift:
		w.run.Status = Failed
	default:
		w.run.Status = Completed
	}
}

func (w *writer) artifact(e event.ArtifactUsed) {
	key := [3]string{report.InertLine(e.Reference), report.InertLine(e.Platform), report.InertLine(e.Digest)}
	for _, host := range e.Hosts {
		w.artifacts[key] = append(w.artifacts[key], report.InertLine(host))
	}
	w.staleArtifacts[key] = e.Size
}

func (w *writer) problem(level, text string) {
	if w.problems++; w.problems <= mostProblems || level == "error" {
		w.exec("INSERT INTO problems VALUES (?, ?, ?, ?)", w.run.ID, w.problems, level, report.Inert(report.StoredText(text)))
	}
	if level == "error" {
		w.words.add(headline(report.Inert(text)))
	}
}

// saveCounts writes the rows that many events of a batch add to.
func (w *writer) saveCounts() {
	for task := range w.staleTasks {
		w.saveTask(task)
	}
	for host := range w.staleHosts {
		w.saveHost(host)
	}
	for path := range w.staleInputs {
		w.saveInput(path)
	}
	for key, size := range w.staleArtifacts {
		slices.Sort(w.artifacts[key])
		w.artifacts[key] = slices.Compact(w.artifacts[key])
		w.exec("REPLACE INTO artifacts VALUES (?, ?, ?, ?, ?, ?)", w.run.ID, key[0], key[1], key[2], size, asJSON{w.artifacts[key]})
	}
	if words := w.words.take(); words != nil {
		w.bytes += len(words)
		w.exec("INSERT INTO words VALUES (?, ?)", w.run.ID, words)
	}
	totals := Totals{
		Hosts: len(w.hosts), Plays: len(w.plays), Tasks: len(w.tasks), Results: w.run.Outcomes.total(), Files: len(w.files), Records: len(w.records),
	}
	w.exec("UPDATE runs SET status = ?, ended = ?, bytes = ?, name = ?, exit_code = ?, labels = ?, totals = ?, outcomes = ?, words = ? WHERE id = ?",
		w.run.Status, w.ended.UnixMicro(), w.bytes, w.run.Name, w.run.ExitCode,
		asJSON{w.run.Labels}, asJSON{totals}, asJSON{w.run.Outcomes}, w.run.words(), w.run.ID)
}
