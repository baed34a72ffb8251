# Run after plugins.yml.
- hosts: near
  tasks:
    - assert: {that: shelved == 7}
