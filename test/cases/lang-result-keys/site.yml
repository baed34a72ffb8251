# The keys of registered results, which ansible-core 2.21 changed.
- hosts: all
  gather_facts: false
  ignore_errors: true
  vars:
    dropped: [start, end, delta, exception, cmd, stdout, stderr, stdout_lines, stderr_lines, warnings, deprecations]
  tasks:
    - {command: "false", register: r_failed}
    - {command: "true", changed_when: false, register: r_changed_when}
    - {command: "false", failed_when: false, register: r_forgiven}
    - {command: "false", failed_when: true, register: r_condemned}
    - {command: "true", failed_when: true, register: r_only_condemned}
    - {command: "false", retries: 1, delay: 0, register: r_retried}
    - {command: "true", until: false, retries: 1, delay: 0, register: r_never}
    - {command: "true", until: r_second.attempts == 2, retries: 3, delay: 0, register: r_second}
    - {command: "true", when: false, register: r_skipped}
    - {command: "true", check_mode: true, register: r_checked}
    - {command: "true", loop: [], register: r_empty}
    - {command: "true", loop: [1], when: false, register: r_all_skipped}
    - {command: "true", loop: [1], register: r_loop}
    - {command: "false", loop: [1], register: r_loop_failed}
    - {command: "false", loop: [1], failed_when: false, register: r_loop_forgiven}
    - {debug: {msg: x}, loop: [1], loop_control: {index_var: i, extended: true}, register: r_extended}
    - {debug: {msg: x}, loop: [~], register: r_null_item}
    - {debug: {msg: ~}, register: r_null_message}
    - {debug: {msg: x, verbosity: 3}, register: r_quiet}
    - {raw: "true", check_mode: true, register: r_raw}
    - {wait_for_connection: , check_mode: true, register: r_waited}
    - {set_fact: {a: 1}, register: r_set}
    - {assert: {that: true}, register: r_asserted}
    - {fail: {msg: no}, register: r_fail}
    - {group_by: {key: g}, register: r_grouped}
    - {group_by: {key: g}, register: r_grouped_again}
    - {add_host: {name: extra, groups: g}, register: r_added}
    - {include_tasks: empty.yml, register: r_included}
    - {include_role: {name: empty}, register: r_role}
    - {ping: , register: r_ping}
    - {set_fact: {b: 1}, vars: {hole: "{{ absent }}"}, when: "lookup('vars', 'hole', default='d') | default('u') == 'u'", register: r_holed}
    - {ping: , register: r_invoked, vars: {ansible_inject_invocation: true}}
    - copy:
        dest: "{{ playbook_dir }}/out/results"
        content: |
          {% macro show(r) %}{% for key in r.keys() | sort if key not in dropped %}
          {{ key }}={% if key == 'results' %}[{% for item in r.results %}({{ show(item) }}){% endfor %}]{% elif 'exception' in key or key == 'invocation' %}yes{% else %}{{ r[key] | to_json(sort_keys=true) }}{% endif %} {% endfor %}{% endmacro %}
          {% for name in query('varnames', '^r_') | sort %}
          {{ name }}: {{ show(lookup('vars', name)) }}{{ 'exception' in lookup('vars', name) }}
          {% endfor %}
