package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"muster/internal/base/diag"
	"muster/internal/run/engine"
	"muster/internal/run/engine/enginetest"
	"muster/internal/run/event"
)

// shorthand keeps the playbooks of the tables short. A task is its name, an action, and any keywords.
var shorthand = strings.NewReplacer(
	"OK", "debug: {}", "CHANGE", "debug: {}, changed_when: true", "FAIL", "fail: {}", "LOSE", "ping: {data: unreachable}",
	"ON1", "when: inventory_hostname == 'h1'", "ON2", "when: inventory_hostname == 'h2'", "NOT3", "when: inventory_hostname != 'h3'",
)

func project(t *testing.T, site string, others map[string]string) *enginetest.Project {
	files := map[string]string{"site.yml": shorthand.Replace(site)}
	for name, text := range others {
		files[name] = shorthand.Replace(text)
	}
	return enginetest.New(t, files)
}

// walks are as ansible-core 2.20 runs them.
var walks = []struct {
	name, site string
	files      map[string]string
	h1, h2, h3 string
	exitCode   int
}{
	{
		name: "a failed host leaves the run",
		site: `[{hosts: all, tasks: [{name: a, FAIL, ON1}, {name: b, OK}]}, {hosts: all, tasks: [{name: c, OK}]}]`,
		h1:   "a:failed", h2: "b c", h3: "b c", exitCode: 2,
	},
	{
		name: "ignore_errors",
		site: `[{hosts: all, tasks: [{name: a, FAIL, ON1, ignore_errors: true}, {name: b, OK}]}]`,
		h1:   "a:ignored b", h2: "b", h3: "b",
	},
	{
		name: "rescue and always",
		site: `[{hosts: all, tasks: [{block: [{name: a, FAIL, NOT3}, {name: b, OK}], rescue: [{name: r, FAIL, ON2}], always: [{name: z, OK}]}, {name: c, OK}]}]`,
		h1:   "a:rescued z c", h2: "a:rescued r:failed z", h3: "b z c", exitCode: 2,
	},
	{
		name: "an inner always comes before an outer rescue",
		site: `[{hosts: h1, tasks: [{block: [{block: [{name: a, FAIL}], always: [{name: z, OK}]}, {name: b, OK}], rescue: [{name: r, OK}]}]}]`,
		h1:   "a:rescued z r",
	},
	{
		name: "an unreachable host gets no rescue",
		site: `[{hosts: all, tasks: [{block: [{name: a, LOSE, ON1}], rescue: [{name: r, OK}], always: [{name: z, OK}]}]}]`,
		h1:   "a:unreachable", h2: "z", h3: "z", exitCode: 4,
	},
	{
		name: "any_errors_fatal",
		site: `[{hosts: all, any_errors_fatal: true, tasks: [{name: a, FAIL, ON1}, {name: b, OK}]}, {hosts: all, tasks: [{name: c, OK}]}]`,
		h1:   "a:failed", exitCode: 2,
	},
	{
		name: "max_fail_percentage must be exceeded",
		site: `[{hosts: all, max_fail_percentage: 50, tasks: [{name: a, FAIL, ON1}, {name: b, FAIL, ON2}, {name: c, OK}]}]`,
		h1:   "a:failed", h2: "b:failed", exitCode: 2,
	},
	{
		name: "a batch that is lost ends the run",
		site: `[{hosts: all, serial: 1, tasks: [{name: a, OK}, {name: b, FAIL, ON2}]}]`,
		h1:   "a", h2: "a b:failed", exitCode: 2,
	},
	{
		name: "run_once fails every host",
		site: `[{hosts: all, tasks: [{block: [{name: a, FAIL, run_once: true}], always: [{name: z, OK}]}, {name: b, OK}]}]`,
		h1:   "a:failed z", exitCode: 2,
	},
	{
		name: "run_once registers for every host",
		site: `[{hosts: all, tasks: [{name: a, CHANGE, run_once: true, register: r}, {name: b, OK, when: r is changed}]}]`,
		h1:   "a:changed b", h2: "b", h3: "b",
	},
	{
		name: "clear_host_errors is for the next play",
		site: `[{hosts: all, tasks: [{name: a, FAIL, ON1}, {meta: clear_host_errors}, {name: b, OK}]}, {hosts: all, tasks: [{name: c, OK}]}]`,
		h1:   "a:failed c", h2: "b c", h3: "b c",
	},
	{
		name: "end_host and end_play",
		site: `[{hosts: all, tasks: [{meta: end_host, ON1}, {name: a, OK}, {meta: end_play}, {name: b, OK}]}, {hosts: all, tasks: [{name: c, OK}]}]`,
		h1:   "c", h2: "a c", h3: "a c",
	},
	{
		name: "end_batch",
		site: `[{hosts: all, serial: 2, tasks: [{meta: end_batch, ON1}, {name: a, OK}]}]`,
		h3:   "a",
	},
	{
		name:  "end_role",
		site:  `[{hosts: 'h1:h2', roles: [r], tasks: [{name: b, OK}]}]`,
		files: map[string]string{"roles/r/tasks/main.yml": `[{meta: end_role, ON1}, {name: a, OK}]`},
		h1:    "b", h2: "r : a b",
	},
	{
		name: "handlers run once, in their own order, after each section",
		site: `[{hosts: h1, pre_tasks: [{name: a, CHANGE, notify: y}], tasks: [{name: b, CHANGE, notify: [y, x]}, {name: c, CHANGE, notify: y}],
			handlers: [{name: x, OK}, {name: y, OK}]}]`,
		h1: "a:changed y b:changed c:changed x y",
	},
	{
		name: "a handler notifies a later one, and a topic reaches all that listen",
		site: `[{hosts: h1, tasks: [{name: a, CHANGE, notify: t}, {meta: flush_handlers}, {name: b, OK}],
			handlers: [{name: x, CHANGE, listen: t, notify: z}, {name: y, OK, listen: t}, {name: z, OK}]}]`,
		h1: "a:changed x:changed y z b",
	},
	{
		name: "a failed host runs no handler",
		site: `[{hosts: 'h1:h2', tasks: [{name: a, CHANGE, notify: x}, {name: b, FAIL, ON1}], handlers: [{name: x, OK}]}]`,
		h1:   "a:changed b:failed", h2: "a:changed x", exitCode: 2,
	},
	{
		name: "force_handlers",
		site: `[{hosts: h1, force_handlers: true, tasks: [{name: a, CHANGE, notify: x}, {name: b, FAIL}], handlers: [{name: x, OK}]}]`,
		h1:   "a:changed b:failed x", exitCode: 2,
	},
	{
		name:  "a missing include fails its host despite ignore_errors",
		site:  `[{hosts: 'h1:h2', tasks: [{name: i, include_tasks: '{{ inventory_hostname }}.yml', ignore_errors: true}, {name: b, OK}]}]`,
		files: map[string]string{"h2.yml": `[{name: a, OK}]`},
		h1:    "i i:failed", h2: "i a b", exitCode: 2,
	},
	{
		name: "ansible_play_hosts keeps a host that will be rescued",
		site: `[{hosts: all, tasks: [{name: a, FAIL, ON1}, {block: [{name: b, FAIL, ON2}, {name: c, OK, when: "ansible_play_hosts == ['h2', 'h3']"}], rescue: [{name: r, OK}]}]}]`,
		h1:   "a:failed", h2: "b:rescued r", h3: "c", exitCode: 2,
	},
	{
		name: "free",
		site: `[{hosts: all, strategy: free, tasks: [{block: [{name: a, FAIL, NOT3}], rescue: [{name: r, FAIL, ON1}]}, {name: b, CHANGE, notify: x}], handlers: [{name: x, OK}]}]`,
		h1:   "a:rescued r:failed", h2: "a:rescued b:changed x", h3: "b:changed x", exitCode: 2,
	},
	{
		name: "until",
		site: `[{hosts: h1, tasks: [{name: a, OK, register: r, until: r.attempts == 2, delay: 0}, {name: b, OK, until: false, retries: 1, delay: 0}]}]`,
		h1:   "a b:failed", exitCode: 2,
	},
}

func TestWalk(t *testing.T) {
	for _, c := range walks {
		t.Run(c.name, func(t *testing.T) {
			p := project(t, c.site, c.files)
			if code, err := p.Run(engine.New(p.Options)); err != nil || code != c.exitCode {
				t.Errorf("exit code %d and error %v, want %d", code, err, c.exitCode)
			}
			for host, want := range map[string]string{"h1": c.h1, "h2": c.h2, "h3": c.h3} {
				if got := p.Events.On(host); got != want {
					t.Errorf("%s ran %q, want %q", host, got, want)
				}
			}
		})
	}
}

func TestRecapCounts(t *testing.T) {
	p := project(t, `[{hosts: h1, tasks: [{OK}, {CHANGE}, {OK, when: false}, {FAIL, ignore_errors: true}, {include_tasks: i.yml, loop: [1, 2]},
		{block: [{FAIL}], rescue: [{FAIL}]}]}]`, map[string]string{"i.yml": `[]`})
	if _, err := p.Run(engine.New(p.Options)); err != nil {
		t.Fatal(err)
	}
	want := []event.Stats{{Host: "h1", OK: 5, Changed: 1, Failed: 1, Skipped: 1, Rescued: 1, Ignored: 1}}
	if got := p.Events.Recap.Hosts; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestSelection(t *testing.T) {
	const site = `[{hosts: h1, tasks: [{name: a, OK, tags: x}]}, {hosts: h1, tasks: [{name: b, OK}, {block: [{name: c, OK, tags: x}, {name: d, OK}]}]}]`
	for want, choose := range map[string]func(*engine.Options){
		"a c": func(o *engine.Options) { o.Tags.Only = []string{"x"} },
		"b d": func(o *engine.Options) { o.Tags.Skip = []string{"x"} },
		"c d": func(o *engine.Options) { o.StartAt = "[c]" },
	} {
		p := project(t, site, nil)
		choose(&p.Options)
		if _, err := p.Run(engine.New(p.Options)); err != nil || p.Events.On("h1") != want {
			t.Errorf("ran %q with error %v, want %q", p.Events.On("h1"), err, want)
		}
	}
}

func TestStrategyNames(t *testing.T) {
	for name, want := range map[string]string{
		"linear": "", "ansible.builtin.free": "", "ansible.legacy.host_pinned": "", "debug": "",
		"mitogen": "", "mitogen_free": "", "serverscom.mitogen.mitogen_linear": "", "ansible.builtin.host_pinned": "",
		"nosuch":                     "Invalid play strategy specified: nosuch",
		"acme.nosuch.free":           "Invalid play strategy specified: acme.nosuch.free",
		"acme.nosuch.mitogen_linear": "Invalid play strategy specified: acme.nosuch.mitogen_linear",
		"serverscom.mitogen.free":    "Invalid play strategy specified: serverscom.mitogen.free",
		"free":                       "The strategy free is a plugin in one of your own folders.",
	} {
		own := map[string]string{}
		if strings.HasSuffix(name, "free") {
			own["strategy_plugins/free.py"] = ""
		}
		p := project(t, `[{hosts: h1, strategy: `+name+`, tasks: [{name: a, OK}]}]`, own)
		_, err := p.Run(engine.New(p.Options))
		if ran := p.Events.On("h1") == "a"; ran != (want == "") || want != "" && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: ran %v with error %v, want %q", name, ran, err, want)
		}
	}
}

func TestAPanicKeepsItsStack(t *testing.T) {
	for keywords, quoted := range map[string]bool{"": true, ", loop: [1, 2]": true, ", no_log: true": false} {
		p := project(t, `[{hosts: h1, tasks: [{ping: {data: "panic with hunter{{ 2 }}"}`+keywords+`}]}]`, nil)
		// The items of a loop then run as coroutines.
		ping := p.Options.Actions["ansible.builtin.ping"]
		ping.OneCall = true
		p.Options.Actions["ansible.builtin.ping"] = ping
		_, err := p.Run(engine.New(p.Options))
		if text := diag.Render(err); !strings.Contains(text, "site.yml:1") || !strings.Contains(text, "enginetest.ping") || strings.Contains(text, "hunter2") != quoted {
			t.Errorf("with %q the error is %s", keywords, text)
		}
	}
}
