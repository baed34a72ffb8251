- hosts: h4
  gather_facts: false
  vars: {ansible_python_interpreter: /usr/bin/python3}
  ignore_errors: true
  tasks:
    - mount_facts:
    - {mount_facts: {}, async: 60, poll: 0}
