package rehearsal_test

import (
	"context"
	"strings"
	"sync"
	"testing"

	"muster/internal/base/value"
	"muster/internal/run/engine"
	"muster/internal/run/engine/enginetest"
	"muster/internal/run/engine/rehearsal"
	"muster/internal/run/event"
)

// notes lists what a rehearsal tells of h1: the data of each ping, with a ? if it may not run, and each gap.
type notes struct {
	mu   sync.Mutex
	seen []string
}

func (n *notes) add(text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.seen = append(n.seen, text)
}

func (*notes) Wants(action string) bool { return action == "ansible.builtin.ping" }
func (*notes) Knows(string) bool        { return true }

func (n *notes) Gap(gap rehearsal.Gap)                  { n.add("gap:" + gap.What) }
func (n *notes) Variants(_ *event.Task, mode, _ string) { n.add("variants:" + mode) }

func (n *notes) Visit(_ context.Context, v *rehearsal.Visit) {
	if v.Host != "h1" {
		return
	}
	text := v.Args.Text("data")
	if _, unknown := value.FindUnknown(v.Args); unknown {
		text = "unknown"
		for _, guess := range v.Guesses() {
			if _, unknown := value.FindUnknown(guess.Args); !unknown {
				text += "|" + guess.Args.Text("data")
			}
		}
	}
	switch {
	case v.Certain:
		text = "undefined"
	case v.Fault != nil:
		text = "fault"
	}
	if v.Awaits != nil {
		text += "?"
	}
	n.add(text)
}

func TestRehearsal(t *testing.T) {
	files := map[string]string{
		"sets.yml":  `[{set_fact: {v: new}}, {ping: "data={{ v }}"}]`,
		"again.yml": `[{ping: data=again, register: r}, {include_tasks: again.yml, when: r is changed}]`,
	}
	for _, c := range []struct{ name, tasks, want string }{
		{"no task runs", `{ping: data=panic}, {ping: data=b}`, "panic b"},
		{"a false condition", `{ping: data=a, when: v == 'new'}, {ping: data=b, when: v == 'old'}`, "b"},
		{"an unknown condition", `{ping: data=a, when: r.rc == 0}, {ping: data=b}`, "a? b"},
		{"an unknown argument", `{ping: "data={{ r.stdout }}"}`, "unknown"},
		{"set_fact runs", `{set_fact: {v: new}}, {ping: "data={{ v }}"}`, "new"},
		{"a doubtful set_fact leaves two guesses", `{set_fact: {v: new}, when: r is changed}, {ping: "data={{ v }}"}`, "unknown|new|old"},
		{"a doubtful set_fact that changes nothing", `{set_fact: {v: old}, when: r is changed}, {ping: "data={{ v }}"}`, "old"},
		{"a variable is known within a doubtful include", `{include_tasks: sets.yml, when: r is changed}, {ping: "data={{ v }}"}`, "new? unknown|new|old"},
		{"an include of itself ends", `{include_tasks: again.yml}`, "again again?"},
		{"an unknown loop", `{ping: "data={{ item }}", loop: "{{ r.stdout_lines }}"}`, "unknown?"},
		{"a loop does not pause", `{ping: "data={{ item }}", loop: [a, b], loop_control: {pause: 3600}}`, "a b"},
		{"the debugger does not stop", `{ping: data=a, debugger: always}`, "a"},
		{"a rescue section may run", `{block: [{command: x}], rescue: [{ping: data=a}], always: [{ping: data=b}]}`, "a? b"},
		{"a rescue section may run after any body", `{block: [{meta: noop}], rescue: [{ping: data=a}]}`, "a?"},
		{"a handler may run", `{command: x, notify: h}`, "handler?"},
		{"end_host for certain", `{meta: end_host}, {ping: data=a}`, ""},
		{"end_host in doubt", `{meta: end_host, when: r is changed}, {ping: data=a}`, "a?"},
		{"no host fails", `{fail: {}}, {command: x, loop: [1], loop_control: {label: "{{ nosuch }}"}}, {ping: data=a}`, "gap:task a"},
		{"an undefined variable", `{ping: "data={{ nosuch }}"}`, "undefined"},
		{"an unknown include may define it", `{include_tasks: "{{ r.stdout }}"}, {ping: "data={{ nosuch }}"}`, "gap:include fault"},
		{"a missing include", `{include_tasks: nosuch.yml}, {ping: data=a}`, "gap:task a"},
	} {
		t.Run(c.name, func(t *testing.T) {
			files["site.yml"] = `[{hosts: h1, vars: {v: old}, handlers: [{name: h, ping: data=handler}], tasks: [{command: x, register: r}, ` + c.tasks + `]}]`
			if got := rehearse(t, files); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestLaterPlays(t *testing.T) {
	for site, want := range map[string]string{
		`[{hosts: "{{ nosuch }}"}, {hosts: h1, tasks: [{ping: data=a}]}]`: "gap:play a",
		`[{hosts: h1, tasks: [{command: x, register: r}, {group_by: key=g, when: r is changed}]}, {hosts: g, tasks: [{ping: data=a}]}, {hosts: h1, tasks: [{ping: data=b}]}]`: "a? b",
		`[{hosts: h1, tasks: [{command: x, register: r}, {meta: end_play, when: r is changed}]}, {hosts: h1, tasks: [{ping: data=a}]}]`:                                       "a",
	} {
		if got := rehearse(t, map[string]string{"site.yml": site}); got != want {
			t.Errorf("%s: got %q, want %q", site, got, want)
		}
	}
}

func rehearse(t *testing.T, files map[string]string) string {
	p, visitor := enginetest.New(t, files), &notes{}
	code, err := p.Run((&rehearsal.Rehearsal{Visitor: visitor}).Engine(p.Options))
	if code != engine.ExitOK || err != nil || len(p.Events.Results) > 0 {
		t.Errorf("exit code %d, error %v and %d results shown", code, err, len(p.Events.Results))
	}
	return strings.Join(visitor.seen, " ")
}
