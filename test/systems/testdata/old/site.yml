- hosts: lab
  become: true
  tasks:
    - tags: native
      block:
        - copy: {dest: /srv/note, content: "{{ inventory_hostname }} has {{ ansible_facts.python_version | default('none') }}"}
        - user: {name: alice}
        - command: cat /srv/note
          register: note
        - debug: {var: note.stdout}
        - {plain_script: {}}
    - name: Only in Python
      mount_facts:
      tags: python
    - name: Left to Python
      lineinfile: {path: /etc/motd, line: Welcome, encoding: cp1252}
      tags: declined
    - name: Left by the host's state
      hostname: {name: "{{ inventory_hostname }}"}
    - name: After a result
      mount_facts:
      when: note.stdout == 'x'
    - name: On h1 alone
      mount_facts:
      when: ansible_facts.python_version | default('') is match('3.6')
    - name: On a host that can
      mount_facts:
      delegate_to: h4
