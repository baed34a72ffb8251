---
- name: Play
  hosts: all
  tasks:
    - name: Nothing
