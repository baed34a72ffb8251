# Checks what a loop registers when its items fail, are skipped, cannot be rendered or change the inventory.
- hosts: fir
  gather_facts: false
  vars:
    outcome: [changed, failed, skipped, attempts, failed_when_result]
  tasks:
    - {add_host: {name: "new{{ item }}", groups: fresh}, loop: [1, 2, 2], register: added}
    - {group_by: {key: "kind_{{ item }}"}, loop: [a, a, b], register: grouped}
    - {set_fact: {"kept_{{ item.n }}": "{{ item.v }}"}, loop: [{n: a, v: 1}, {n: b}, {n: c, v: 3}], register: broken, ignore_errors: true}
    - {debug: {msg: x}, loop: [1, 0, x], when: item > 0, register: bad_condition, ignore_errors: true}
    - {debug: {msg: x}, register: exhausted, until: false, retries: 1, delay: 0, failed_when: false}
    - {debug: {msg: x}, loop: [1, 2], register: exhausted_items, until: item == 1, retries: 1, delay: 0, failed_when: false}
    - {fail: {msg: x}, loop: [1, 2], register: partly_ignored, ignore_errors: "{{ item > 0 }}"}
    - {debug: {msg: x}, loop: "{{ nothing }}", when: nothing is defined, register: guarded}
    - {debug: {msg: x}, loop: [], register: empty}
    - {debug: {msg: x}, with_items: [[1, [2]], 3], when: false, register: all_skipped}
    - {set_fact: {total: "{{ total | default(0) | int + item }}"}, loop: [1, 2, 3]}
    - {debug: {msg: "{{ last.msg | default('none') }}-{{ item }}"}, loop: [a, b], register: last}
    - {debug: {var: "{{ item }}"}, loop: [total], register: by_name}
    - {assert: {that: item < 2, quiet: true}, loop: [1, 2, 1], register: asserted, ignore_errors: true}
    - name: Write observations
      copy: {dest: "{{ playbook_dir }}/out/{{ inventory_hostname }}.json", content: "{{ seen | to_nice_json }}\n", mode: "0644"}
      vars:
        seen:
          added: "{{ added.results | map(attribute='changed') | list }}"
          grouped: "{{ grouped.results | map(attribute='changed') | list }}"
          broken: ["{{ broken.results | default([]) | length }}", "{{ broken is failed }}", "{{ kept_a is defined }}"]
          bad_condition: ["{{ bad_condition.results | default([]) | length }}", "{{ bad_condition is failed }}"]
          exhausted: "{{ exhausted | dict2items | selectattr('key', 'in', outcome) | items2dict }}"
          exhausted_items: ["{{ exhausted_items.msg }}", "{{ exhausted_items.results | map(attribute='failed') | list }}"]
          partly_ignored: "{{ partly_ignored.keys() | reject('eq', 'exception') | sort }}"
          guarded: "{{ guarded }}"
          empty: "{{ empty }}"
          all_skipped: "{{ all_skipped }}"
          total: "{{ total }}"
          last: "{{ last.results | map(attribute='msg') | list }}"
          by_name: "{{ by_name.results[0].total }}"
          asserted: "{{ asserted.results | map(attribute='msg') | list }}"
