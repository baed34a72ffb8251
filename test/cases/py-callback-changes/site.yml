# A callback changes the inventory and variables as the playbook and its plays start, in each way that takes effect.
- name: first
  hosts: web
  gather_facts: false
  serial: 2
  vars: {salt: "s{{lt"}
  tasks:
    - import_tasks: record.yml
    - add_host: {name: yew, groups: added, given: by a task}

- name: second
  hosts: outer, added
  gather_facts: false
  tasks:
    - import_tasks: record.yml
