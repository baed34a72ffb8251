- hosts: here
  gather_facts: false
  tasks:
    - command: hostname
      register: name
    - set_stats: {data: {worker: "{{ name.stdout }}"}}
