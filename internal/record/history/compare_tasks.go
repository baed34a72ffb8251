package history

import (
	"cmp"
	"fmt"
	"slices"
)

// step is one task of a playbook in a run. Serial batches and the free strategy record it in several rows.
type step struct {
	key, name string
	rows      []int
	outcomes  Outcomes
}

// steps groups a run's rows by address or, without addresses, by their order among those of one name.
// Steps are named by their play and their own name, numbering those that repeat.
func steps(tasks []Task, addressed bool) (all []*step, byKey map[string]*step) {
	byKey = map[string]*step{}
	seen := map[string]int{}
	for _, task := range tasks {
		name := task.PlayName + " / " + task.Name
		// The rendered name counts too, since it often shows a variable that has changed.
		key := task.address + " " + name
		if !addressed {
			key = fmt.Sprint(seen[name], " ", name)
		}
		s := byKey[key]
		if s == nil {
			if seen[name]++; seen[name] > 1 {
				name += fmt.Sprintf(" (%d)", seen[name])
			}
			s = &step{key: key, name: name, outcomes: Outcomes{}}
			all, byKey[key] = append(all, s), s
		}
		s.rows = append(s.rows, task.ID)
		for status, count := range task.Outcomes {
			s.outcomes[status] += count
		}
	}
	return all, byKey
}

func (s *Store) compareTasks(a, b Whole) ([]Difference, error) {
	addressed := len(a.Tasks) > 0 && len(b.Tasks) > 0 && sameKey(a.Tasks[0].address, b.Tasks[0].address)
	stepsA, inRunA := steps(a.Tasks, addressed)
	stepsB, inRunB := steps(b.Tasks, addressed)
	removed := slices.DeleteFunc(stepsA, func(s *step) bool { return inRunB[s.key] != nil })
	found := []Difference{}
	for _, each := range append(stepsB, removed...) {
		before, inA := inRunA[each.key]
		after, inB := inRunB[each.key]
		d := Difference{Name: each.name, Kind: kindOf(inA, inB)}
		if inA {
			d.A = before.outcomes.String()
		}
		if inB {
			d.B = after.outcomes.String()
		}
		if inA && inB {
			statusesA, errA := s.statuses(a.Run.ID, before.rows)
			statusesB, errB := s.statuses(b.Run.ID, after.rows)
			if err := cmp.Or(errA, errB); err != nil {
				return nil, err
			}
			d.Hosts = slices.DeleteFunc(differences(statusesA, statusesB), func(d Difference) bool { return d.Kind != "changed" })
		}
		if inA != inB || d.A != d.B || len(d.Hosts) > 0 {
			found = append(found, d)
		}
	}
	return found, nil
}

// statuses returns how the tasks with the given IDs ended on each host.
func (s *Store) statuses(run int64, tasks []int) (map[string]string, error) {
	pairs, err := list(s, func(p *[2]string) []any { return []any{&p[0], &p[1]} },
		`SELECT name, status FROM results r CROSS JOIN hosts h ON h.run = r.run AND h.id = host
		WHERE r.run = ? AND task IN (SELECT value FROM json_each(?))`, run, asJSON{tasks})
	statuses := make(map[string]string, len(pairs))
	for _, pair := range pairs {
		statuses[pair[0]] = pair[1]
	}
	return statuses, err
}
