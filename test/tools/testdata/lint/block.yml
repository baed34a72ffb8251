---
- name: Play
  hosts: all
  tasks:
    - name: Task
      block: text
