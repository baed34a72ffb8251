- name: Équipe
  hosts: all
  gather_facts: false
  strategy: "{{ how }}"
  serial: 2
  tasks:
    - name: Greet {{ inventory_hostname }}
      copy: {src: motd, dest: ./out}
      check_mode: true
    - include_tasks: part.yml
      loop: [1, 2, 3]
    - name: Judge
      command: "true"
      failed_when: true
      ignore_errors: true
