---
- name: Play
  hosts: all
  roles: [good]
