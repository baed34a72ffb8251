package commands

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// crowd notes how many hosts are in it at once. Nobody leaves before as many as its argument have come, or one has left.
const crowd = `#!/bin/sh
cd "${0%/*}"; mkdir -p busy; touch busy/$$
count() { set -- busy/*; count=$#; }
for try in $(seq 2000); do count; [ $count -ge $1 ] || [ -e full ] && break; sleep 0.01; done
sleep 0.1; count; echo $count >>counts; touch full; rm busy/$$
`

func crowded(t *testing.T, playbook string) *project {
	p := newProject(t, map[string]string{"inventory": "h[01:12] ansible_connection=local\n", "crowd": crowd, "site.yml": playbook})
	p.env = append(p.env, "PATH=/usr/bin:/bin")
	return p
}

func (p *project) expectAtOnce(want int) {
	p.t.Helper()
	most := 0
	for word := range strings.FieldsSeq(p.read("counts")) {
		count, _ := strconv.Atoi(word)
		most = max(most, count)
	}
	if most != want {
		p.t.Errorf("%d hosts worked at once, not %d", most, want)
	}
}

func TestFiveHostsAtATimeRunACommand(t *testing.T) {
	const command = `"{{ playbook_dir }}/crowd 5"`
	for name, playbook := range map[string]string{
		"command":     tasks("  - command: " + command),
		"lookup":      tasks(`  - debug: {msg: "{{ lookup('pipe', playbook_dir ~ '/crowd 5') }}"}`),
		"raw":         tasks("  - raw: " + command),
		"script":      tasks(`  - script: {cmd: 'run {{ playbook_dir }}/crowd 5'}`),
		"loop":        tasks("  - {shell: " + command + ", loop: [1, 2]}"),
		"batch":       tasks("  - {shell: " + command + ", loop: [1, 2]}"),
		"async":       tasks("  - {command: " + command + ", async: 60, poll: 1}"),
		"handler":     tasks("  - {debug: , changed_when: true, notify: it}\n  handlers:\n  - {name: it, command: " + command + "}"),
		"free":        tasks("  - command: " + command + "\n  - command: " + command + "\n  strategy: free"),
		"host_pinned": tasks("  - command: " + command + "\n  - command: " + command + "\n  strategy: host_pinned"),
		"delegates":   tasks("  - {command: " + command + ", delegate_to: '{{ item }}', loop: [h01, localhost, h02]}"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := crowded(t, playbook)
			if name == "batch" {
				p.write("loopback", loopback)
				p.write("inventory", "h[01:07] ansible_ssh_executable=./loopback")
			}
			p.write("run", "#!/bin/sh\nexec \"$@\"\n")
			p.play().exits(0)
			p.expectAtOnce(5)
		})
	}
}

func TestForksCanBeChosen(t *testing.T) {
	for _, tc := range []struct {
		name, config, env, flag string
		want                    int
	}{
		{name: "flag", flag: "--forks=7", want: 7},
		{name: "file", config: "[defaults]\nforks = 2", want: 2},
		{name: "all", config: "[defaults]\nforks = 2", flag: "--forks=all", want: 12},
		{name: "all in the file", config: "[defaults]\nforks = 2\n[muster]\nall_forks = true", want: 12},
		{name: "flag over all", env: "MUSTER_ALL_FORKS=true", flag: "-f3", want: 3},
		{name: "environment over all", config: "[muster]\nall_forks = true", env: "ANSIBLE_FORKS=3", want: 3},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			p := crowded(t, tasks(fmt.Sprintf("  - command: '{{ playbook_dir }}/crowd %d'\n  - assert: {that: ansible_forks == %[1]d}", tc.want)))
			p.write("ansible.cfg", tc.config)
			p.env = append(p.env, strings.Fields(tc.env)...)
			p.play(strings.Fields(tc.flag)...).exits(0)
			p.expectAtOnce(tc.want)
		})
	}
	crowded(t, "").play("--forks=many").exits(2).says(`--forks takes a number or "all"`)
}

func TestFiveHostsAtATimeMakeARequest(t *testing.T) {
	var mu sync.Mutex
	var counts []int
	busy := 0
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		count := func(change int) {
			mu.Lock()
			defer mu.Unlock()
			busy += change
			counts = append(counts, busy)
		}
		count(1)
		time.Sleep(50 * time.Millisecond)
		count(-1)
	}))
	defer server.Close()
	crowded(t, tasks(`
  - uri: {url: "`+server.URL+`"}
  - get_url: {url: "`+server.URL+`", dest: "{{ playbook_dir }}/{{ inventory_hostname }}"}`)).play().exits(0)
	if len(counts) != 2*2*12 || slices.Max(counts) > 5 {
		t.Errorf("requests in progress: %v", counts)
	}
}

// The first five hosts keep their forks until the others have done all that needs none.
func TestWhatChangesNothingNeedsNoFork(t *testing.T) {
	p := crowded(t, tasks(`
  - shell: "touch {{ inventory_hostname }}.in; until [ -e h12.done ] && [ -e h06.done ]; do sleep 0.02; done"
    when: inventory_hostname <= 'h05'
    timeout: 60
  - wait_for: {path: "{{ playbook_dir }}/h0{{ item }}.in", sleep: 0}
    loop: [1, 2, 3, 4, 5]
  - setup: {gather_subset: '!all,!min'}
  - command: {cmd: "false", creates: "{{ playbook_dir }}"}
  - copy: {content: x, dest: "{{ playbook_dir }}/{{ inventory_hostname }}.done"}
  strategy: free`))
	p.play().exits(0)
}

// A host that has waited looks again, and its timeout has not been running.
func TestAWaitingHostStartsAfresh(t *testing.T) {
	t.Parallel()
	p := crowded(t, tasks(`
  - wait_for: {path: "{{ playbook_dir }}/h0{{ item }}.in", sleep: 0}
    loop: [1, 2, 3, 4, 5]
    when: inventory_hostname > 'h05'
  - shell: {cmd: "touch {{ inventory_hostname }}.in; sleep 5; echo ran >>runs", creates: runs}
    timeout: "{{ 60 if inventory_hostname <= 'h05' else 3 }}"
  strategy: free`))
	p.play().exits(0)
	if runs := strings.Count(p.read("runs"), "ran"); runs != 5 {
		t.Errorf("the command ran %d times", runs)
	}
}

func TestFiveTasksAtATimeRunOnADelegate(t *testing.T) {
	p := crowded(t, tasks(`
  - copy: {content: x, dest: "{{ playbook_dir }}/{{ inventory_hostname }}", validate: "{{ playbook_dir }}/crowd 5 %s"}
    delegate_to: "{{ ['localhost', '127.0.0.1'][inventory_hostname[1:] | int % 2] }}"`))
	p.play().exits(0)
	p.expectAtOnce(5)
}

func TestNativeFileWritesAreNotLimited(t *testing.T) {
	p := crowded(t, tasks(`  - copy: {content: x, dest: "{{ playbook_dir }}/{{ inventory_hostname }}", validate: "{{ playbook_dir }}/crowd 12 %s"}`))
	p.play().exits(0)
	p.expectAtOnce(12)
}
