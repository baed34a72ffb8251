- hosts: all
  gather_facts: false
  tasks:
    - shell: touch /tmp/started; until [ -e /tmp/go ]; do sleep 0.05; done; echo done && touch /tmp/finished
