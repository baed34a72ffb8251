- hosts: web
  gather_facts: false
  ignore_errors: true
  tasks:
    - debug: {msg: "{{ nope }}"}
    - file: {path: /nope/x}
    - debug: {msg: x}
      when: nope
    - debug: {msg: x}
      failed_when: true
