# A false condition excuses an undefined variable in the loop, and no other fault.
- hosts: all
  gather_facts: false
  ignore_errors: true
  vars: {text: abc, mapping: {a: 1}}
  tasks:
    - {debug: , loop: "{{ nope }}", when: false, register: undefined}
    - {debug: , with_dict: "{{ mapping.nope }}", when: false, register: undefined_key}
    - {debug: , with_items: "{{ nope | map(attribute='x') | list }}", when: false, register: undefined_filtered}
    - {debug: , with_subelements: ["{{ nope }}", x], when: false, register: undefined_term}
    - {debug: , loop: "{{ lookup('vars', 'nope') }}", when: false, register: undefined_lookup}
    - {debug: , loop: "{{ text }}", when: false, register: not_a_list}
    - {debug: , with_dict: "{{ text }}", when: false, register: bad_lookup}
    - {debug: , loop: "{{ text | no_such_filter }}", when: false, register: no_filter}
    - {debug: , loop: "{{ text | dict2items }}", when: false, register: bad_filter}
    - copy:
        dest: out/skipped
        mode: "0644"
        content: |
          {% for name in 'undefined undefined_key undefined_filtered undefined_term undefined_lookup not_a_list bad_lookup no_filter bad_filter'.split() %}
          {{ name }} {{ lookup('vars', name) is skipped }}
          {% endfor %}
