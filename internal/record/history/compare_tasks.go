package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// step is one task of a playbook in two runs, with its rows in each. It lacks those of a run that did not have it.
type step struct{ a, b []Task }

// pairTasks finds the steps of two runs. Addresses settle that for runs of this schema with one key.
// Otherwise, what they leave over is paired by name, and then by its place in the source.
func pairTasks(a, b Whole) []step {
	keys := []func(Run, Task) string{func(_ Run, t Task) string { return t.address }}
	if a.Run.isOld() || b.Run.isOld() || len(a.Tasks) > 0 && len(b.Tasks) > 0 && !sameKey(a.Tasks[0].address, b.Tasks[0].address) {
		keys = append(keys,
			func(_ Run, t Task) string { return t.title() },
			func(r Run, t Task) string {
				return fmt.Sprint(t.PlayName, " ", r.Relative(t.Path), ":", t.Line, " ", t.Action)
			})
	}
	var steps []step
	leftA, leftB := a.Tasks, b.Tasks
	for _, key := range keys {
		byKey := map[string]step{}
		for _, t := range leftA {
			k := key(a.Run, t)
			byKey[k] = step{append(byKey[k].a, t), nil}
		}
		for _, t := range leftB {
			k := key(b.Run, t)
			byKey[k] = step{byKey[k].a, append(byKey[k].b, t)}
		}
		leftA, leftB = nil, nil
		for k, s := range byKey {
			if k != "" && s.a != nil && s.b != nil {
				slices.SortFunc(s.a, byID)
				slices.SortFunc(s.b, byID)
				steps = append(steps, s)
			} else {
				leftA, leftB = append(leftA, s.a...), append(leftB, s.b...)
			}
		}
	}
	for _, t := range leftB {
		steps = append(steps, step{b: []Task{t}})
	}
	slices.SortFunc(steps, func(x, y step) int { return byID(x.b[0], y.b[0]) })
	slices.SortFunc(leftA, byID)
	for _, t := range leftA {
		steps = append(steps, step{a: []Task{t}})
	}
	return steps
}

func byID(a, b Task) int { return cmp.Compare(a.ID, b.ID) }

func (t Task) title() string { return t.PlayName + " / " + t.Name }

// titles names a run's tasks by their play and their own name, numbering those that repeat.
func titles(tasks []Task) map[int]string {
	named, seen := map[int]string{}, map[string]int{}
	for _, t := range tasks {
		title := t.title()
		if seen[title]++; seen[title] > 1 {
			title += fmt.Sprintf(" (%d)", seen[title])
		}
		named[t.ID] = title
	}
	return named
}

// state is how a step went in one run.
func state(rows []Task) string {
	outcomes, unfinished := Outcomes{}, ""
	for _, t := range rows {
		outcomes.add(t.Outcomes)
		unfinished = cmp.Or(unfinished, t.Unfinished)
	}
	return strings.TrimSpace(outcomes.String() + " " + unfinished)
}

func (s *Store) compareTasks(a, b Whole) ([]Difference, error) {
	titlesA, titlesB := titles(a.Tasks), titles(b.Tasks)
	found := []Difference{}
	for _, each := range pairTasks(a, b) {
		d := Difference{Kind: kindOf(each.a != nil, each.b != nil), A: state(each.a), B: state(each.b)}
		if each.b == nil {
			d.Name = titlesA[each.a[0].ID]
		} else {
			d.Name = titlesB[each.b[0].ID]
		}
		if d.Kind == "changed" {
			passesA, errA := s.passes(a.Run.ID, each.a)
			passesB, errB := s.passes(b.Run.ID, each.b)
			if err := cmp.Or(errA, errB); err != nil {
				return nil, err
			}
			d.Hosts = slices.DeleteFunc(differences(passesA.statuses(), passesB.statuses()), func(d Difference) bool { return d.Kind != "changed" })
			// A rendered name often shows a variable that has changed. Earlier runs have one host's name for all.
			if !a.Run.isOld() && !b.Run.isOld() {
				d.Note = renaming(passesA, passesB)
			}
		}
		if d.Kind != "changed" || d.A != d.B || len(d.Hosts) > 0 || d.Note != "" {
			found = append(found, d)
		}
	}
	return found, nil
}

// passResult is the result of one pass through a step. Its name is empty unless a template has given one.
type passResult struct{ host, status, name string }

// passResults are in the order in which each host had them.
type passResults []passResult

func (s *Store) passes(run int64, rows []Task) (passResults, error) {
	return list(s, func(p *passResult) []any { return []any{&p.host, &p.status, &p.name} },
		`SELECT h.name, status, r.name FROM results r CROSS JOIN hosts h ON h.run = r.run AND h.id = host
		WHERE r.run = ? AND task IN (`+idList(rows, func(t Task) int { return t.ID })+`) ORDER BY r.id`, run)
}

// statuses says for each host how its passes ended, as in "ok ×2, changed".
func (passes passResults) statuses() map[string]string {
	byHost := map[string][]Share{}
	for _, p := range passes {
		if streaks := byHost[p.host]; len(streaks) > 0 && streaks[len(streaks)-1].Status == p.status {
			streaks[len(streaks)-1].Count++
		} else {
			byHost[p.host] = append(streaks, Share{p.status, 1})
		}
	}
	statuses := make(map[string]string, len(byHost))
	for host, streaks := range byHost {
		words := make([]string, len(streaks))
		for i, streak := range streaks {
			if words[i] = streak.Status; streak.Count > 1 {
				words[i] += fmt.Sprint(" ×", streak.Count)
			}
		}
		statuses[host] = strings.Join(words, ", ")
	}
	return statuses
}

// renaming tells of the first pass that has another rendered name in the second run.
func renaming(a, b passResults) string {
	before := map[string][]string{}
	for _, p := range a {
		before[p.host] = append(before[p.host], p.name)
	}
	// Which hosts are left with the name as written depends on their order, which does not count.
	rendered := func(name string) bool {
		return name != "" && !strings.Contains(name, "{{") && !strings.Contains(name, "<< error ")
	}
	for _, p := range b {
		if names := before[p.host]; len(names) > 0 {
			if before[p.host] = names[1:]; names[0] != p.name && rendered(names[0]) && rendered(p.name) {
				return fmt.Sprintf("named %q, then %q", names[0], p.name)
			}
		}
	}
	return ""
}
