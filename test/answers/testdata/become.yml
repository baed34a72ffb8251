# ann needs her password for sudo, and deploy needs none.
- hosts: all
  become: true
  gather_facts: false
  vars:
    password: "ann's word"
  tasks:
    - copy: {dest: /root/private, content: "line\r\n\x04\x03"}
    - name: With a password
      vars: {ansible_user: ann, ansible_become_password: "{{ password }}"}
      block:
        - slurp: {src: /root/private}
          register: r
          failed_when: r.content | b64decode != "line\r\n\x04\x03"
        - shell: id -un; echo to stderr >&2; exit 3
          become_user: nobody
          register: r
          failed_when: "[r.stdout, r.stderr, r.rc] != ['nobody', 'to stderr', 3]"
        - name: Without -S, sudo asks on the terminal
          raw: echo $HOME
          become_flags: -i
          register: r
          failed_when: r.stdout_lines[-1] != "/root"
    - name: With a wrong one, and with none
      command: "true"
      vars: {ansible_user: ann, ansible_become_password: "{{ item }}"}
      loop: [guess, ""]
      register: r
      ignore_errors: true
    - assert:
        that:
          - r.results[0] is failed and r.results[1] is failed
          - "'Incorrect sudo password' in r.results[0].msg and 'Missing sudo password' in r.results[1].msg"
