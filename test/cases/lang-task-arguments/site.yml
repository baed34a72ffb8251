# Checks the ways of giving a task its arguments, and their defaults.
- hosts: all
  gather_facts: false
  vars:
    spread: {msg: spread}
    module: debug
    blank:
  module_defaults:
    debug: {msg: from the play}
  tasks:
    - {ansible.builtin.debug: {}, register: a}
    - {ansible.legacy.debug: {}, register: b, module_defaults: {ansible.builtin.debug: {msg: builtin}}}
    - {debug: {msg: "{{ omit }}"}, register: c}
    - {debug: {}, register: d, module_defaults: {debug: {}}}
    - {debug: "{{ spread }}", register: e}
    - {debug: "", args: "{{ spread }}", register: f}
    - {debug: msg=inline, args: {msg: weaker}, register: g}
    - {action: "{{ module }} msg='two words'", register: h}
    - {local_action: {module: debug, msg: local}, register: i}
    - {debug: {msg: "{{ blank }}"}, register: j}
    - {debug: 'msg={{ "a b" | upper }}', register: k}
    - {debug: "stray {{ module }}", register: stray, ignore_errors: true}
    - set_fact: number=3 truth=yes listed=[1] quoted="no"
    - {command: "true", async: 5, poll: 1, check_mode: true, register: dry_job}
    - {include_vars: {file: "{{ blank }}"}, register: no_file, ignore_errors: true}
    - {set_stats: {data: {.bad: 1}}, register: bad_stat, ignore_errors: true}
    - validate_argument_spec:
        argument_spec: {n: {type: int}, size: {type: bytes}, inner: {type: dict, options: {flag: {type: bool}, count: {type: int}}}}
        provided_arguments: {n: null, size: 1.5x, inner: {count: [1]}}
      register: spec
      ignore_errors: true
    - name: Write observations
      copy: {dest: "{{ playbook_dir }}/out/{{ inventory_hostname }}.json", content: "{{ seen | to_nice_json }}\n", mode: "0644"}
      vars:
        seen:
          messages: "{{ [a, b, c, d, e, f, g, h, i, j, k] | map(attribute='msg') | list }}"
          facts: ["{{ number }}", "{{ truth }}", "{{ listed }}", "{{ quoted }}"]
          failures: "{{ [stray, no_file, bad_stat] | map(attribute='failed') | list }}"
          dry_job: "{{ dry_job is skipped }}"
          spec: "{{ spec.argument_errors | length }}"
