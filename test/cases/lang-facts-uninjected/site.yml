# With inject_facts_as_vars off, only ansible_local has a name of its own, and it always exists.
- hosts: all
  gather_facts: false
  vars:
    seen: >-
      {{ ansible_local | to_json }} {{ hostvars.ash.ansible_local | to_json }} {{ ansible_facts.ansible_local is defined }}
      {{ ansible_system is defined }} {{ ansible_facts.system is defined }} {{ kept | default('-') }} {{ ansible_facts.kept | default('-') }}
      {{ getent_passwd is defined }} {{ module_setup is defined }} {{ hostvars.localhost.ansible_local }}
  tasks:
    - &note
      lineinfile: {path: "{{ playbook_dir }}/out/seen", create: true, line: "{{ step }}: {{ seen }}"}
      vars: {step: start}
    - setup: {gather_subset: '!all,!min,platform'}
    - {<<: *note, vars: {step: platform}}
    - setup: {gather_subset: '!all,!min,local', fact_path: "{{ playbook_dir }}/facts"}
      changed_when: ansible_local.shed is defined
    - getent: {database: passwd, key: root}
      changed_when: getent_passwd is defined
    - set_fact: {kept: 1, cacheable: true}
    - {<<: *note, vars: {step: local}}
    - meta: clear_facts
    - {<<: *note, vars: {step: cleared}}
