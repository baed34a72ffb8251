- hosts: all
  become: true
  gather_facts: false
  tasks:
    - copy: {src: "{{ huge }}", dest: /srv/managed/large}
      tags: copy
    - shell: until rm /run/released; do sleep 0.3; done; sleep 1 & sleep 2
      tags: command
    - script: slow.sh
      tags: script
    - file: {path: /srv/managed/after, state: touch}
      tags: always
