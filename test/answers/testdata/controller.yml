# The controller is the lab host, which has the accounts of test/lab/directory.
- hosts: localhost
  gather_facts: false
  tasks:
    - file: {path: "~Alice/project", state: directory}
    - copy: {dest: "~Alice/project/{{ item.key }}", content: "{{ item.value }}", owner: Alice}
      loop: "{{ files | dict2items }}"
      vars:
        files:
          text: words
          vars.yml: "included: true"
          tasks.yml: "- set_fact: {ran: true}"
          owner.j2: !unsafe "{{ template_uid }}"
          script: "#!/bin/sh\necho scripted"
    - include_vars: "~Alice/project/vars.yml"
    - include_tasks: "~Alice/project/tasks.yml"
    - copy: {src: "~Alice/project/text", dest: /tmp/text}
    - template: {src: "~Alice/project/owner.j2", dest: /tmp/owner}
    - script: "~Alice/project/script"
    - fetch: {src: /tmp/text, dest: "~Alice/project/fetched", flat: true}
    - lineinfile: {path: /etc/hosts, line: 10.213.0.1 first.test}
    - set_fact: {page: "{{ lookup('url', 'http://first.test:8000/') }}"}
    - lineinfile: {path: /etc/hosts, line: 10.213.0.1 second.test}
    - assert:
        that:
          - lookup('url', 'http://second.test:8000/') == page
          - included and ran
          - "'~Alice/x' | expanduser == '/home/corp/alice/x'"
          - "'~bob@far.example' | expanduser == '/home/far/bob'"
          - "'~bob/x' | expanduser == '~bob/x'"
          - lookup('file', '~Alice/project/fetched') == 'words'
          - lookup('file', '/tmp/owner') == 'alice'
          - lookup('first_found', ['~Alice/project/none', '~Alice/project/text']) == '/home/corp/alice/project/text'
          - lookup('password', '~Alice/project/password') == lookup('file', '/home/corp/alice/project/password')
          - query('fileglob', '~Alice/project/*.j2') == ['/home/corp/alice/project/owner.j2']
