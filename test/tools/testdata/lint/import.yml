---
- name: Play
  ansible.builtin.import_playbook: absent.yml
