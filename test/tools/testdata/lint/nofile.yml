---
- name: Play
  hosts: all
  tasks:
    - name: Task
      ansible.builtin.import_tasks:
