package fate

import (
	"strings"
	"testing"
)

// after applies the transitions that a script names. A section that the host does not enter leaves no mark but its state.
func after(t *testing.T, script string) State {
	var s State
	var held []Held
	plain := map[string]func(State) State{
		"fail":           func(s State) State { return s.Fail(Nothing) },
		"fail>always":    func(s State) State { return s.Fail(Always) },
		"fail>rescue":    func(s State) State { return s.Fail(Rescue) },
		"run_once":       State.FailWithRunOnce,
		"fatal":          State.FailFatally,
		"stop":           State.Stop,
		"unreachable":    State.BecomeUnreachable,
		"clear":          State.ClearErrors,
		"end_host":       State.EndPlay,
		"end_role":       State.EndRole,
		"leave_role":     State.LeaveRole,
		"end_batch":      State.EndBatch,
		"next_play":      func(s State) State { return s.EndBatch().StartPlay() },
		"rescue":         func(s State) State { s, _ = s.EnterRescue(true); return s },
		"rescue_outside": func(s State) State { s, _ = s.EnterRescue(false); return s },
	}
	for _, word := range strings.Fields(script) {
		switch transition := plain[word]; {
		case transition != nil:
			s = transition(s)
		case word == "always{":
			var failure Held
			s, failure, _ = s.EnterAlways(true)
			held = append(held, failure)
		case word == "}":
			s, held = s.LeaveAlways(held[len(held)-1]), held[:len(held)-1]
		default:
			t.Fatalf("no transition is called %q", word)
		}
	}
	return s
}

func describe(s State) string {
	var words []string
	for _, fact := range []struct {
		word  string
		holds bool
	}{
		{"active", s.Active()}, {"listed", s.Listed()}, {"ended", s.Ended()}, {"unreachable", s.Unreachable()},
		{"failed", s.Failed()}, {"lost", s.Lost()}, {"rescued", s.Rescued()},
	} {
		if fact.holds {
			words = append(words, fact.word)
		}
	}
	return strings.Join(words, " ")
}

func TestTransitions(t *testing.T) {
	for _, c := range []struct{ script, want string }{
		{"", "active listed"},
		{"next_play", "active listed"},

		{"fail", "failed lost"},
		{"fail next_play", "failed"},
		{"fail>rescue", "listed failed"},
		{"fail>rescue rescue", "active listed"},
		{"fail>rescue rescue next_play", "active listed"},
		{"fail>rescue rescue fail", "failed lost"},

		{"always{ }", "active listed"},
		{"fail>always always{", "active"},
		{"fail>always always{ }", "failed"},
		{"fail>always always{ } next_play", "failed"},
		{"fail>rescue always{ } rescue_outside", "active listed"},
		{"fail>always always{ always{ }", "active"},
		{"fail>always always{ always{ } }", "failed"},
		{"fail>always always{ fail>rescue rescue }", "listed failed"},

		{"unreachable", "unreachable"},
		{"unreachable always{", "unreachable"},
		{"unreachable stop", "unreachable"},
		{"unreachable next_play", "unreachable"},
		{"unreachable clear", "active listed"},

		{"run_once", "failed"},
		{"run_once rescue", "active"},
		{"run_once rescue next_play", "active listed"},
		{"fatal", "failed lost"},
		{"fatal rescue", "active failed lost rescued"},
		{"fatal rescue next_play", "failed"},
		{"run_once fatal rescue", "failed lost"},
		{"run_once fatal rescue always{", "active failed lost rescued"},
		{"run_once fatal rescue_outside", "active failed lost rescued"},

		{"stop", "ended failed"},
		{"stop rescue always{", "ended failed"},
		{"stop end_batch", "failed"},
		{"end_host stop", "ended"},

		{"fail clear", "ended"},
		{"fail clear next_play", "active listed"},
		{"fail next_play clear", "listed"},
		{"fail next_play clear next_play", "active listed"},
		{"fail>rescue clear", "listed"},
		{"fail>rescue clear rescue", "active listed"},
		{"fail>always clear always{ }", "active listed"},
		{"fail>always always{ clear }", "active listed"},
		{"fail>always always{ clear fail>always always{ } clear }", "listed"},

		{"end_host", "ended"},
		{"end_host always{", "ended"},
		{"end_host end_batch", "active listed"},
		{"end_host fatal", "ended failed lost rescued"},
		{"end_role", "listed"},
		{"end_role always{", "listed"},
		{"end_role leave_role", "active listed"},
		{"end_role end_host leave_role", "ended"},
	} {
		if got := describe(after(t, c.script)); got != c.want {
			t.Errorf("after %q the host is %q, want %q", c.script, got, c.want)
		}
	}
}

func TestOnlyAFailingHostEntersRescue(t *testing.T) {
	for script, want := range map[string]bool{"": false, "fail>rescue": true, "fail>rescue unreachable": false, "fail>rescue fatal": false} {
		if _, enters := after(t, script).EnterRescue(true); enters != want {
			t.Errorf("after %q the host enters the rescue section: %v, want %v", script, enters, want)
		}
	}
}
