package ahead_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"muster/test/testenv"
)

const look = `stat: {path: "{{ d }}/kept"}`

func TestRoundTrips(t *testing.T) {
	ssh := testenv.FakeSSH(t)
	for name, tc := range map[string]struct {
		hosts, tasks string
		// off and on are the round trips without and with looking ahead, and why is part of what --profile says.
		off, on int
		why     string
	}{
		"tasks and loops": {"all", `
		- copy: {dest: "{{ d }}/kept", content: "kept\n"}
		- {file: {path: "{{ d }}/{{ item }}", state: absent}, loop: [a, b]}
		- {lineinfile: {path: "{{ d }}/kept", line: kept}}
		- {command: "false", args: {creates: "{{ d }}/kept"}}
		- {` + look + `, register: r, until: r.stat.exists}`, 5, 1, "nothing had been asked yet"},
		"includes, roles and variables": {"all", `
		- ping:
		- {include_vars: more.yml}
		- {include_tasks: each.yml, loop: "{{ names }}"}
		- {include_role: {name: r, public: true}}
		- {stat: {path: "{{ d }}/{{ from_role }}"}}`, 5, 1, ""},
		"variables that follow from the platform": {"all", `
		- setup: {gather_subset: "!all"}
		- ping:
		- {include_vars: "{{ 'more' if ansible_facts.system else '' }}.yml"}
		- {include_tasks: each.yml, loop: "{{ names }}", when: ansible_facts.architecture != ''}`, 4, 2, ""},
		"a wrong guess": {"all", `
		- ping:
		- {` + look + `, register: r}
		- {set_fact: {leaf: right}, when: r.stat.exists}
		- {stat: {path: "/{{ leaf | default('wrong') }}/1"}}
		- {stat: {path: "/{{ leaf | default('wrong') }}/2"}}`, 4, 2, "it was not foreseen"},
		"a loop that cannot share a round trip": {"all", `
		- {stat: {path: "{{ d }}/{{ item }}"}, loop: [a, b, c], register: r, until: r is success}`, 3, 1, ""},
		"a result that later tasks need": {"all", `
		- ping:
		- {` + look + `, register: r}
		- {stat: {path: "{{ d }}/{{ r.stat.size }}"}}
		- {stat: {path: "{{ d }}/a"}, when: r.stat.exists}
		- {stat: {path: "{{ r.stat.path }}"}}`, 5, 2, "it depends on a result that was not there yet"},
		"what only a change would run": {"all", `
		- {` + look + `, register: r, notify: nobody}
		- {command: "false", when: r is changed}
		- {command: "false", when: not r.stat.exists}
		- meta: flush_handlers
		- {block: [ping: ], rescue: [command: "false"], always: [ping: {data: again}]}`, 3, 1, ""},
		"a command that repeats another": {"h1", `
		- {command: echo a, register: r}
		- {stat: {path: "{{ r.stdout }}/1"}}
		- {command: echo a, register: r}
		- {stat: {path: "{{ r.stdout }}/2"}}`, 4, 3, ""},
		"a command on several hosts": {"all", `
		- ping:
		- command: "true"
		- ping: {data: a}
		- ping: {data: b}`, 4, 3, "after a command"},
		"a command on one host carries the look": {"h1", `
		- ping:
		- command: "true"
		- ping: {data: a}
		- ping: {data: b}`, 4, 2, "it is a command"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := tasks(t, ssh, tc.hosts, tc.tasks)
			p.write("more.yml", "names: [a, b]\n")
			p.write("each.yml", "- set_fact: {leaf: 'x{{ item }}'}\n- stat: {path: '{{ d }}/{{ leaf }}'}\n")
			p.write("roles/r/defaults/main.yml", "from_role: y\n")
			p.write("roles/r/tasks/main.yml", "- template: {src: t.j2, dest: '{{ d }}/kept'}\n")
			p.write("roles/r/templates/t.j2", "{{ 'kept' if hostvars.h2.d else '' }}\n")
			if off, output := p.trips(false); off != tc.off {
				t.Errorf("%d round trips without looking ahead, not %d:\n%s", off, tc.off, output)
			}
			if on, output := p.trips(true); on != tc.on || !strings.Contains(output, tc.why) {
				t.Errorf("%d round trips, not %d with the reason %q:\n%s", on, tc.on, tc.why, output)
			}
		})
	}
}

// Each effect makes the file that the last task has been asked about ahead. It hides behind a condition that cannot be foreseen.
func TestAnEffectDiscardsTheAnswers(t *testing.T) {
	ssh := testenv.FakeSSH(t)
	const onH2 = `, when: "inventory_hostname == 'h2' and r.stat.exists"}`
	for name, effect := range map[string]string{
		"a change on another host": `{copy: {dest: "{{ d }}/new", content: x}` + onH2,
		"a command":                `{command: "touch {{ d }}/new", changed_when: false` + onH2,
		"raw":                      `{raw: "touch {{ d }}/new"` + onH2,
		"a delegated task":         `{file: {path: "{{ d }}/new", state: touch}, delegate_to: localhost` + onH2,
		"a local connection":       `{file: {path: "{{ d }}/new", state: touch}, vars: {ansible_connection: local}` + onH2,
		"a lookup":                 `{set_fact: {x: "{{ lookup('pipe', 'touch ' ~ d ~ '/new') }}"}` + onH2,
		"a lookup that writes":     `{set_fact: {x: "{{ lookup('password', d ~ '/new') }}"}` + onH2,
		"the controller's file":    `{fetch: {src: "{{ d }}/kept", dest: "{{ d }}/new", flat: true}` + onH2,
		"a background job":         `{command: "touch {{ d }}/new", async: 60, poll: 1` + onH2,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := tasks(t, ssh, "all", `
		- ping:
		- {`+look+`, register: r}
		- `+effect+`
		- {stat: {path: "{{ d }}/new"}, register: after, failed_when: not after.stat.exists}`)
			if _, output := p.trips(true); !strings.Contains(output, "after a") && !strings.Contains(output, "stopped looking") {
				t.Errorf("no effect is named:\n%s", output)
			}
		})
	}
}

// Something outside the run may make the file while it waits, so the answer from before must not be used.
func TestAWaitDiscardsTheAnswers(t *testing.T) {
	ssh := testenv.FakeSSH(t)
	for name, wait := range map[string]string{
		"pause":         `{pause: {seconds: 1}, when: r.stat.exists}`,
		"wait_for":      `{wait_for: {path: "{{ d }}/kept"}, when: r.stat.exists}`,
		"retries":       `{ping: {data: x}, register: again, until: again.attempts == 2, delay: 0, when: r.stat.exists}`,
		"a loop's rest": `{debug: {}, loop: [1, 2], loop_control: {pause: 0.01}, when: r.stat.exists}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := tasks(t, ssh, "h1", `
		- ping:
		- {`+look+`, register: r}
		- `+wait+`
		- stat: {path: /the-last}`)
			if output := p.run(true); strings.Count(p.read("sent"), "/the-last") != 2 {
				t.Errorf("the last task was not sent once before the wait, and once after it:\n%s", output)
			}
		})
	}
}

// A first run must not pay for a look at each of its tasks.
func TestChangesEndTheLooking(t *testing.T) {
	const count = 60
	var list strings.Builder
	for i := range count {
		fmt.Fprintf(&list, "\n\t\t- copy: {dest: '{{ d }}/made-%03d', content: x}", i)
	}
	p := tasks(t, testenv.FakeSSH(t), "h1", list.String())
	p.run(true)
	if sent := strings.Count(p.read("sent"), "/made-"); sent >= 2*count {
		t.Errorf("%d requests were sent for %d tasks", sent, count)
	}
	if trips, output := p.trips(true); trips != 1 {
		t.Errorf("the second run has %d round trips:\n%s", trips, output)
	}
}

func TestManyConnectionsEndWithTheProcess(t *testing.T) {
	const hosts = 40
	ssh := testenv.FakeSSH(t)
	p := tasks(t, ssh, "all", "\n\t\t- ping:")
	p.run(true)
	p.write("ssh", fmt.Sprintf("#!/bin/sh\nSENT= %s \"$@\"\necho >>%s/ended\n", ssh, p.dir))
	p.write("inventory", fmt.Sprintf("h[1:%d] ansible_ssh_executable=%s/ssh\n", hosts, p.dir))
	p.run(true)
	for deadline := time.Now().Add(2 * time.Minute); len(p.read("ended")) < hosts; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("only %d connections have ended", len(p.read("ended")))
		}
	}
}

// A new shell would read .bashrc, so the tasks after a change to it need a new agent.
func TestALookTellsThatItsAgentIsOutdated(t *testing.T) {
	p := tasks(t, "ssh", "h1", `
		- shell: echo >>~/.bashrc
		- stat: {path: /first}
		- stat: {path: /second}`)
	p.write("ssh", fmt.Sprintf("#!/bin/sh\nexport HOME=%s SHELL=/bin/bash SSH_CONNECTION=1\nfor last; do :; done\nexec /bin/sh -c \"$last\"\n", p.dir))
	if trips, output := p.trips(true, "-e", "ansible_ssh_executable="+p.dir+"/ssh"); trips != 2 || !strings.Contains(output, "needs a new agent") {
		t.Errorf("%d round trips:\n%s", trips, output)
	}
}
