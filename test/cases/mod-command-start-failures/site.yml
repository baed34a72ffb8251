# A program that cannot start gives the system's error number as rc. The classic profile has its words in msg.
- hosts: all
  gather_facts: false
  ignore_errors: true
  tasks:
    - file: {path: bin/inner, state: directory}
    - copy: {dest: "bin/{{ item.0 }}", content: "{{ item.1 }}\n", mode: "{{ item.2 }}"}
      loop: [[plain, hi, "0644"], [bare, echo hi, "0755"], [orphan, "#!/no/such", "0755"], [fine, "#!/bin/sh\necho $0", "0755"], [id, hi, "0644"]]
    - command: "{{ item }}"
      environment: {PATH: "/no/such:bin:/usr/bin:/bin"}
      register: commands
      loop: [nosuch, plain, bare, orphan, inner, fine, id -u nosuchuser, bin/plain, bin/plain/x, ./bin/fine, "''", café, "\"it's\"", nosuch --password x --pass=y]
    - command: {cmd: ./fine, chdir: "{{ item }}"}
      register: folders
      loop: [bin, /no/such, bin/plain]
    - shell: {cmd: echo, executable: "{{ item }}"}
      register: shells
      loop: [/no/such, bin/plain]
    - lineinfile: {path: bin/plain, line: more, validate: "plain %s"}
      environment: {PATH: "{{ playbook_dir }}/bin"}
      register: validation
    - copy:
        dest: out/results
        content: |
          {% for r in commands.results + folders.results + shells.results %}
          {{ [r.cmd, r.rc, r.msg, r.stdout, r.changed] | to_json }} {{ r | reject('eq', 'exception') | sort | join(' ') }}
          {% endfor %}
          {{ validation.rc }} {{ validation.msg }}
