- hosts: all
  gather_facts: false
  tasks:
    - command: sleep 301
