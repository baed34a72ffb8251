# A role's missing entry point fails the task, unless rescuable is off.
- hosts: all
  gather_facts: false
  tasks:
    - block:
        - include_role: {name: shed, tasks_from: absent}
      rescue:
        - file: {path: "{{ playbook_dir }}/out/no-file", state: touch}
    - block:
        - include_role: {name: shed, vars_from: absent, rescuable: true}
      rescue:
        - file: {path: "{{ playbook_dir }}/out/no-folder", state: touch}
    - block:
        - include_role: {name: absent, rescuable: false}
      rescue:
        - file: {path: "{{ playbook_dir }}/out/never", state: touch}
