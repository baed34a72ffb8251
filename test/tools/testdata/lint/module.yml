---
- name: Play
  hosts: all
  tasks:
    - name: Task
      no.such.module:
