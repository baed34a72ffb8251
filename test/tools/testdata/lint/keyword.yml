---
- name: Play
  hosts: all
  task: []
