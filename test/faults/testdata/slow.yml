- hosts: all
  become: true
  gather_facts: false
  tasks:
    - copy: {src: "{{ huge }}", dest: /srv/managed/large}
      tags: copy
    - shell: sleep 2 & sleep 3
      tags: command
    - script: slow.sh
      tags: script
    - file: {path: /srv/managed/after, state: touch}
      tags: always
