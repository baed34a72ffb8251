# The lists that come from the command line are tuples.
- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {stored: "{{ ansible_run_tags }}"}
    - {debug: {msg: "{{ ansible_run_tags + ['x'] }}"}, register: added, ignore_errors: true}
    - {debug: {msg: "{{ item }}"}, with_items: "{{ ansible_run_tags }}", register: looped}
    - {debug: {msg: "{{ item }}"}, loop: "{{ ansible_run_tags }}", register: plain_loop, ignore_errors: true}
    - copy:
        dest: "{{ playbook_dir }}/out/seen"
        content: |
          {% for v in [ansible_run_tags, ansible_skip_tags, ansible_inventory_sources, group_names, ansible_play_hosts, groups.all] %}
          {{ v == v | list }} {{ v | length }} {{ v is sequence }} {{ v[:1] == (v | list)[:1] }}
          {% endfor %}
          {{ ansible_run_tags == ('all',) }} {{ ansible_skip_tags == [] }} {{ ansible_skip_tags != [] }} {{ 'all' in ansible_run_tags }}
          {{ ansible_run_tags }} {{ ansible_skip_tags }} {{ ansible_run_tags | string }} {{ ansible_run_tags | to_json }} {{ ansible_run_tags | to_yaml }}
          {{ ansible_run_tags | intersect(['all']) }} {{ ansible_run_tags | difference(['x']) }} {{ ansible_skip_tags | union(['x']) }}
          {{ [ansible_run_tags, ['x']] | flatten }} {{ ansible_run_tags | type_debug }} {{ ansible_run_tags is subset(['all']) }}
          {{ stored | to_json }} {{ stored == ['all'] }} {{ added is failed }} {{ looped.results | map(attribute='msg') | to_json }} {{ plain_loop is failed }}
