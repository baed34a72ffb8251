package history

import (
	"cmp"
	"database/sql"
	"fmt"

	"muster/internal/base/value"
	"muster/internal/record/history/keep"
)

// upgrader brings a run from before schema 4 as near to a new one as its rows allow. The first error stops its later statements.
type upgrader struct {
	tx    *sql.Tx
	run   Run
	words vocabulary
	err   error
}

func upgradeRuns(tx *sql.Tx) error {
	runs, err := collect(tx, func(r *Run) []any {
		return []any{&r.ID, &r.Status, &r.Name, &r.Playbook, &r.Command, &r.User, &r.Controller, asJSON{&r.Labels}, asJSON{&r.Totals}}
	}, "SELECT id, status, name, playbook, command, user, controller, labels, totals FROM runs")
	for _, run := range runs {
		if err == nil {
			err = (&upgrader{tx: tx, run: run}).upgrade()
		}
	}
	return err
}

func (u *upgrader) upgrade() error {
	u.joinTasks(u.joinPlays())
	u.explainFailures()
	for _, text := range read(u, func(text *string) []any { return []any{text} },
		"SELECT name FROM hosts WHERE run = ?1 UNION ALL SELECT text FROM problems WHERE run = ?1 AND level = 'error'") {
		u.words.add(headline(text))
	}
	u.exec("INSERT INTO words VALUES (?1, ?2)", u.words.take())
	u.exec("UPDATE runs SET totals = ?2, words = ?3 WHERE id = ?1", asJSON{u.run.Totals}, u.run.words())
	return u.err
}

// exec and read give the run's number as ?1.
func (u *upgrader) exec(statement string, args ...any) {
	if u.err == nil {
		_, u.err = u.tx.Exec(statement, append([]any{u.run.ID}, args...)...)
	}
}

func read[T any](u *upgrader, columns func(*T) []any, query string, args ...any) (items []T) {
	if u.err == nil {
		items, u.err = collect(u.tx, columns, query, append([]any{u.run.ID}, args...)...)
	}
	return items
}

// joinPlays takes plays that follow each other under one name, on other hosts, for batches. It returns the row that each is now in.
func (u *upgrader) joinPlays() map[int]int {
	plays := read(u, func(p *Play) []any { return []any{&p.ID, &p.Name, &p.Pattern, &p.Strategy} },
		"SELECT id, name, pattern, strategy FROM plays WHERE run = ?1 ORDER BY id")
	joined := map[int]int{}
	var head Play
	for _, p := range plays {
		u.words.add(p.Name)
		if head.ID == 0 || p.Name != head.Name || p.Pattern != head.Pattern || p.Strategy != head.Strategy || u.shareHosts(head.ID, p.ID) {
			head, joined[p.ID] = p, p.ID
			continue
		}
		joined[p.ID] = head.ID
		u.run.Totals.Plays--
		u.exec("DELETE FROM plays WHERE run = ?1 AND id = ?2", p.ID)
		u.exec("UPDATE plays SET batches = batches + 1 WHERE run = ?1 AND id = ?2", head.ID)
	}
	return joined
}

func (u *upgrader) shareHosts(a, b int) bool {
	const hostsOf = "SELECT host FROM results WHERE run = ?1 AND task = (SELECT min(id) FROM tasks WHERE run = ?1 AND play = ?%d AND outcomes != '{}')"
	return len(read(u, func(host *int) []any { return []any{host} }, fmt.Sprintf(hostsOf+" INTERSECT "+hostsOf+" LIMIT 1", 2, 3), a, b)) > 0
}

// oldTask is a row that stands for one pass through a task.
type oldTask struct {
	Task
	started, ended int64
	// moved is set if its play was a later batch.
	moved bool
}

// joinTasks joins the rows that have one address, or one name at one place in a play.
func (u *upgrader) joinTasks(plays map[int]int) {
	rows := read(u, func(t *oldTask) []any {
		return []any{&t.ID, &t.Play, &t.Name, &t.Path, &t.Line, &t.Python, &t.started, &t.ended, asJSON{&t.Outcomes}, &t.address}
	}, "SELECT id, play, name, path, line, python, started, ended, outcomes, address FROM tasks WHERE run = ?1 ORDER BY id")
	type key struct {
		play, line          int
		path, name, address string
	}
	var groups [][]oldTask
	places := map[key]int{}
	for _, t := range rows {
		u.words.add(t.Name)
		t.Play, t.moved = plays[t.Play], plays[t.Play] != t.Play
		byName, byAddress := key{t.Play, t.Line, t.Path, t.Name, ""}, key{t.Play, t.Line, t.Path, "", t.address}
		place := cmp.Or(places[byAddress], places[byName])
		if place == 0 {
			groups = append(groups, nil)
			place = len(groups)
		}
		if places[byName] = place; t.address != "" {
			places[byAddress] = place
		}
		groups[place-1] = append(groups[place-1], t)
	}
	// Most rows have nothing to be joined with.
	u.exec("UPDATE tasks SET busy = ended - started, spans = json_array(json_array(0, ended - started)) WHERE run = ?1")
	for _, group := range groups {
		if len(group) > 1 || group[0].moved {
			u.join(group)
		}
	}
	u.run.Totals.Tasks = len(groups)
	if u.run.Status == Interrupted || u.run.Status == Running {
		u.exec("UPDATE tasks SET since = started WHERE run = ?1 AND id = ?2 AND outcomes = '{}' AND action NOT LIKE '%meta'", len(rows))
	}
}

func (u *upgrader) join(group []oldTask) {
	all := group[0]
	all.Outcomes = Outcomes{}
	// The name of a row with one result is known to be that host's own.
	var others, alone []int
	for _, t := range group {
		all.Outcomes.add(t.Outcomes)
		all.spans, all.ended, all.Python = all.spans.with(t.started, t.ended), max(all.ended, t.ended), cmp.Or(all.Python, t.Python)
		if all.Name = common(all.Name, t.Name); t.address != all.address {
			all.address = ""
		}
		if t.Outcomes.total() == 1 {
			alone = append(alone, t.ID)
		}
		if t.ID != all.ID {
			others = append(others, t.ID)
		}
	}
	const among = " IN (SELECT value FROM json_each(?2))"
	if all.Name != group[0].Name {
		u.exec("UPDATE results SET name = (SELECT name FROM tasks WHERE run = ?1 AND id = task) WHERE run = ?1 AND task"+among, asJSON{alone})
	}
	u.exec("UPDATE results SET task = ?3 WHERE run = ?1 AND task"+among, asJSON{others}, all.ID)
	u.exec("DELETE FROM tasks WHERE run = ?1 AND id"+among, asJSON{others})
	u.exec("UPDATE tasks SET play = ?3, name = ?4, python = ?5, ended = ?6, outcomes = ?7, address = ?8, busy = ?9, spans = ?10 WHERE run = ?1 AND id = ?2",
		all.ID, all.Play, all.Name, all.Python, all.ended, asJSON{all.Outcomes}, all.address, all.spans.total(), asJSON{all.spans.drawn(all.started)})
}

// common is the start that two names share, for want of the name as written.
func common(a, b string) string {
	if a == b {
		return a
	}
	x, y, shared := []rune(a), []rune(b), 0
	for shared < min(len(x), len(y)) && x[shared] == y[shared] {
		shared++
	}
	return string(x[:shared]) + "…"
}

// explainFailures gives a message to the failures that have none, and notes the words of all.
func (u *upgrader) explainFailures() {
	type failure struct {
		id            int64
		message, data string
	}
	for _, f := range read(u, func(f *failure) []any { return []any{&f.id, &f.message, &f.data} },
		`SELECT id, message, iif(message = '', data, '') FROM results WHERE run = ?1 AND status IN (SELECT value FROM json_each(?2))
		AND task IN (SELECT id FROM tasks WHERE run = ?1 AND EXISTS (SELECT 1 FROM json_each(outcomes) WHERE key IN (SELECT value FROM json_each(?2))))`,
		asJSON{failureStatuses()}) {
		if f.message == "" {
			parsed, _ := value.ParseJSON(f.data)
			data, _ := parsed.(*value.Dict)
			f.message = keep.FailureMessage(data)
			u.exec("UPDATE results SET message = ?3 WHERE run = ?1 AND id = ?2", f.id, f.message)
		}
		u.words.add(f.message)
	}
}
