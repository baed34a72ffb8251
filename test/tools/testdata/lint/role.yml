---
- name: Play
  hosts: all
  roles: [absent]
