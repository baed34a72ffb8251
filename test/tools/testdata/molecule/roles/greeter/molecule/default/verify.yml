---
- name: Verify
  hosts: all
  gather_facts: false
  tasks:
    - name: Read the greeting
      ansible.builtin.command: grep -q molecule /tmp/greeting
      changed_when: false
