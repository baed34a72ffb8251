# The terms of a with_ loop reach a Python lookup lazily.
- hosts: oak
  gather_facts: false
  vars:
    services:
      - {wanted: true, port: "{{ 40 * 2 }}"}
      - {wanted: false, port: "{{ mail_port_is_not_set }}"}
  tasks:
    - copy: {dest: "{{ playbook_dir }}/out/{{ item }}", content: variable, mode: "0644"}
      with_port: "{{ services }}"
    - copy: {dest: "{{ playbook_dir }}/out/{{ item }}", content: list, mode: "0644"}
      with_port: [{wanted: true, port: 25}, "{{ services[1] }}"]
    - debug:
      with_port: "{{ nowhere }}"
      when: nowhere is defined
    - debug:
      with_port: [{wanted: true, port: "{{ nowhere }}"}]
      ignore_errors: true
