- hosts: all
  gather_facts: false
  tasks:
    - ping:
    - ping:
