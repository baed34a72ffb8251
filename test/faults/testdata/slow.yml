- hosts: all
  become: true
  gather_facts: false
  tasks:
    - copy: {src: "{{ huge }}", dest: /srv/managed/large}
      tags: copy
    - shell: sleep 300 & sleep 301
      tags: command
    - script: slow.sh
      tags: script
    - file: {path: /srv/managed/after, state: touch}
      tags: always
