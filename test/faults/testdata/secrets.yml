# Each task stays in progress, with the secret on the host, until the test lets it go on.
- hosts: all
  become: true
  gather_facts: false
  vars:
    secret: swordfish-{{ 40 + 2 }}
    hold: touch /srv/gate/reached; while [ -e /srv/gate/reached ]; do sleep 0.02; done
  tasks:
    - copy:
        content: "{{ secret }}"
        dest: /srv/key
        mode: "0600"
        validate: sh -c '{{ hold }}' %s
    - shell: {cmd: "{{ hold }}", stdin: "{{ secret }}"}
      environment: {TOKEN: "{{ secret }}"}
      become_user: nobody
    - script: secret.sh
      become_user: nobody
    - shell: {cmd: "{{ hold }}; cat", stdin: "{{ secret }}"}
      async: 60
      poll: 1
