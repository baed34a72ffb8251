# Python filters, tests and lookups read their arguments lazily. Each variable of vars.yml tries one way.
- hosts: oak
  gather_facts: false
  vars_files: [vars.yml]
  vars:
    services:
      web: {wanted: true, port: "{{ 40 * 2 }}"}
      mail: {wanted: false, port: "{{ mail_port_is_not_set }}", share: "{{ 1 / 0 }}"}
    ports: [80, "{{ mail_port_is_not_set }}"]
    whole: {ports: [80, "{{ rack }}"], loud: "{{ shouted | shout }}"}
    effects: {quiet: true, loud: "{{ lookup('pipe', 'touch out/effect') }}"}
  tasks:
    - command: "echo {{ '{{ 6 * 7 }}' }}"
      register: said
    - include_tasks: probe.yml
      loop: "{{ query('varnames', '^probe_' if ansible_version.full is version('2.19', '<') else '^(probe|newer)_') | sort }}"
    - copy:
        dest: "{{ playbook_dir }}/out/seen.txt"
        content: "{{ seen }}"
        mode: "0644"
