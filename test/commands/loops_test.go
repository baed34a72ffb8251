package commands

import "testing"

// loopback stands in for ssh, so that a host is remote without being another machine.
const loopback = "#!/bin/sh\nfor last; do :; done\nexec sh -c \"$last\"\n"

func TestItemsThatShareARoundTripRunInOrderAndSeeEarlierResults(t *testing.T) {
	p := newProject(t, map[string]string{"inventory": "far ansible_ssh_executable=./loopback\n", "loopback": loopback, "site.yml": tasks(`
  - shell: "echo {{ item }} >>{{ playbook_dir }}/order; test {{ item }} != 3"
    loop: "{{ range(300) | list }}"
    when: item != 2
    register: many
    ignore_errors: true
  - command: "echo {{ sum.stdout | default(0) | int + item }}"
    loop: [1, 2, 3, 4]
    register: sum
  - command: "echo {{ item }}"
    loop: [a, stop, b]
    when: gate.stdout | default('') != 'stop'
    register: gate
  - shell: "echo {{ lookup('pipe', 'cat order') | wordcount }} >>{{ playbook_dir }}/order"
    loop: [1, 2]
  - assert:
      that:
        - lookup('file', 'order').split() == range(300) | reject('eq', 2) | map('string') | list + ['299', '300']
        - many.results | map(attribute='item') | list == range(300) | list
        - many.results | select('failed') | map(attribute='item') | list == [3]
        - sum.results | map(attribute='stdout') | list == ['1', '3', '6', '10']
        - gate.results[2] is skipped`)})
	p.play().exits(0)
}

func TestIndependentItemsAreAllSentBeforeTheFirstAnswer(t *testing.T) {
	p := newProject(t, map[string]string{"inventory": "far ansible_ssh_executable=./loopback\n", "loopback": loopback, "site.yml": tasks(`
  - copy: {content: x, dest: "{{ playbook_dir }}/{{ item }}"}
    loop: [a, b, c]
    register: copied`)})
	sent := "AGENT: EXEC ansible.builtin.copy"
	p.play("-vvv").exits(0).says(sent, sent, sent, "(item=a)", "(item=b)", "(item=c)")
}

func TestLongLoopsRegisterEveryItemAsItWas(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"inventory": oneHost, "site.yml": tasks(`
  - set_fact: {seen: "{{ seen | default([]) + [{'n': item}] }}"}
    loop: "{{ range(100) | list }}"
    when: item % 10 != 3
    register: grown
  - set_fact: {sizes: "{{ sizes | default([]) + [item.ansible_facts.seen | length] }}"}
    loop: "{{ grown.results }}"
    loop_control: {label: "number {{ item.item }}"}
    when: item is not skipped
  - assert:
      that:
        - sizes == range(1, 91) | list
        - grown.results[-1].ansible_facts.seen == seen
        - "grown.results[4].ansible_facts.seen == [{'n': 0}, {'n': 1}, {'n': 2}, {'n': 4}]"
        - grown.results[50:60] | select('skipped') | map(attribute='item') | list == [53]`)})
	p.play().exits(0).says("ok: [", "(item=2)", "skipping: [", "(item=3)", "(item=99)", "(item=number 0)", "(item=number 99)")
}
