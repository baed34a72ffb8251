---
- name: Two actions
  ansible.builtin.ping:
  ansible.builtin.debug:
