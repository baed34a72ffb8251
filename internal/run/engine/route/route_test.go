package route

import (
	"slices"
	"strings"
	"testing"
)

func tasks(names string) (steps []*Step[string]) {
	for name := range strings.FieldsSeq(names) {
		steps = append(steps, &Step[string]{Task: &name})
	}
	return steps
}

func all(*string) bool { return true }

func TestCursor(t *testing.T) {
	inner := &Step[string]{Body: tasks("a b"), Always: tasks("z")}
	play := []*Step[string]{{Body: append([]*Step[string]{inner}, tasks("c")...), Rescue: tasks("r"), Always: tasks("y")}, {Body: tasks("d")}}
	fail, forgive := (*Cursor[string]).Fail, (*Cursor[string]).Forgive
	include := func(c *Cursor[string]) { c.Insert([]*Step[string]{{Body: tasks("i j")}}) }
	flush := func(c *Cursor[string]) { c.Flush([]*string{new("m"), new("n")}) }
	type events map[string][]func(*Cursor[string])
	for want, after := range map[string]events{
		"a b z c y d":     {},
		"a z r y d":       {"a": {fail}},
		"a r y d":         {"a": {fail, fail}},
		"a z c y d":       {"a": {fail, forgive}},
		"a b z c y !":     {"c": {fail, fail}},
		"a z r y !":       {"a": {fail}, "r": {fail}},
		"a i z r y d":     {"a": {include}, "i": {fail}},
		"a i b z c y d":   {"a": {include}, "i": {fail, forgive}},
		"a m i j n b":     {"a": {flush}, "m": {include}, "b": {(*Cursor[string]).End}},
		"a m z r n y d !": {"a": {flush}, "m": {fail}, "r": {flush}, "d": {fail}},
	} {
		var ran []string
		c := Start(play)
		for task := c.Advance(all, false); task != nil; task = c.Advance(all, false) {
			ran = append(ran, *task)
			for _, happen := range after[*task] {
				happen(&c)
			}
		}
		if c.Failed() {
			ran = append(ran, "!")
		}
		if got := strings.Join(ran, " "); got != want {
			t.Errorf("ran %q, want %q", got, want)
		}
	}
}

func TestOrderStartsOverForAHostThatIsBehind(t *testing.T) {
	var order Order[string]
	order.AddSteps(tasks("a b c"))
	for _, round := range []struct{ awaited, want string }{{"c b", "b"}, {"a c", "c"}, {"b a", "a"}, {"x", ""}} {
		got := order.Next(func(task *string) bool { return slices.Contains(strings.Fields(round.awaited), *task) })
		if got == nil && round.want != "" || got != nil && *got != round.want {
			t.Fatalf("among %q the choice is not %q", round.awaited, round.want)
		}
	}
}
