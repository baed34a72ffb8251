- hosts: h2
  become: true
  tasks:
    - probe:
      ignore_errors: true
    - name: Bring one
      command: ln -s hidden /usr/bin/python3.11
    - probe:
