package cli

import (
	"strings"
	"testing"
)

// This runs in the test's own process, so that the race detector sees the engine.
func TestHostsShareAPlayWithoutRaces(t *testing.T) {
	playHere(t, map[string]string{
		"fleet":                        "node[01:24] ansible_connection=local\n",
		"roles/part/defaults/main.yml": "part: '{{ inventory_hostname }}'\n",
		"roles/part/tasks/main.yml":    "- {ping: , changed_when: true, notify: tidy, loop: [1, 2]}\n",
		"roles/part/handlers/main.yml": "- {name: tidy, set_fact: {tidied: '{{ part }}'}}\n",
		"busy.yml": `
- hosts: all
  gather_facts: false
  strategy: "{{ how }}"
  tasks:
    - set_fact: {mine: ["{{ inventory_hostname }}"]}
    - group_by: {key: "g{{ inventory_hostname[-1] }}"}
    - include_role: {name: part, public: true}
    - block:
        - {fail: , when: "inventory_hostname.endswith('3')", throttle: 2}
      rescue:
        - set_fact: {rescued: true}
    - {meta: end_host, when: "inventory_hostname == 'node05'"}
    - set_fact:
        seen: "{{ ansible_play_hosts | map('extract', hostvars) | selectattr('mine', 'defined') | map(attribute='mine') | list }}"
    - meta: flush_handlers
    - assert: {that: ["mine in seen", "tidied == inventory_hostname", "inventory_hostname in groups['g' ~ inventory_hostname[-1]]"]}
`,
	})
	for _, strategy := range []string{"linear", "free", "host_pinned"} {
		output := succeeds(t, "muster playbook -i fleet busy.yml --no-history -f 8 -e how="+strategy)
		if asserted, rescued := strings.Count(output, "All assertions passed"), strings.Count(output, "rescued=1"); asserted != 23 || rescued != 3 {
			t.Errorf("%s: %d hosts finished and %d were rescued:\n%s", strategy, asserted, rescued, output)
		}
	}
}
