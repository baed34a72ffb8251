---
- name: Play
  hosts: "{{ target }}"
