---
- name: Ping
  ansible.builtin.ping:
