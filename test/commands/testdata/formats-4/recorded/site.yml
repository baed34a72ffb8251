- hosts: all
  gather_facts: false
  vars_files: [vars.yml]
  tasks:
    - name: Write a note
      copy: {content: "a note\n", dest: "{{ playbook_dir }}/note"}
    - name: Greet
      debug: {msg: "{{ greeting }}"}
    - name: Look
      command: "true"
    - name: Log in
      command: "true quietly"
      no_log: true
