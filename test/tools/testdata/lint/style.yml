---
- name: Play
  hosts: all
  tasks:
    - name: Task
      ansible.builtin.shell: echo
