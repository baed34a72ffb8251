package engine

import (
	"cmp"
	"iter"
	"strings"

	"muster/internal/project/playbook"
	"muster/internal/run/engine/keyword"
	"muster/internal/run/engine/resume"
	"muster/internal/run/event"
)

// addresses gives the tasks of a play, of an included file or of one flush of handlers their addresses.
type addresses struct {
	outer *event.Address
	// repeats says, of a task that has the same name as earlier ones, how many those are.
	repeats map[*playbook.Task]int
	journal *resume.Frame
}

func newAddresses(outer *event.Address, tasks iter.Seq[*playbook.Task]) addresses {
	a, seen := addresses{outer: outer, repeats: map[*playbook.Task]int{}, journal: resume.NewFrame(outer, tasks)}, map[string]int{}
	for t := range tasks {
		name := writtenName(t)
		if seen[name] > 0 {
			a.repeats[t] = seen[name]
		}
		seen[name]++
	}
	return a
}

func (a addresses) of(t *playbook.Task) *event.Address {
	return a.outer.Step(writtenName(t), a.repeats[t])
}

// writtenName does not depend on any variable.
func writtenName(t *playbook.Task) string { return t.Title(t.Name.S) }

func writtenPlayName(play *playbook.Play) string {
	return cmp.Or(play.Name.S, strings.Join(keyword.Texts(play.Hosts), ","))
}

func (e *Engine) playAddress(play *playbook.Play) *event.Address {
	name := writtenPlayName(play)
	e.plays[name]++
	return event.PlayAddress(name, e.plays[name]-1)
}
