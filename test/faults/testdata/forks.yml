# Five of the hosts hold the forks until the sixth has found that it needs none.
- hosts: all
  become: true
  gather_facts: false
  strategy: free
  tasks:
    - shell: touch /srv/{{ inventory_hostname }}; until [ -e /srv/looked ]; do sleep 0.05; done
      when: inventory_hostname != 'h1'
      timeout: 60
    - when: inventory_hostname == 'h1'
      block:
        - wait_for: {path: "/srv/holder{{ item }}", sleep: 0}
          loop: [1, 2, 3, 4, 5]
        - apt: {name: [dpkg, bash]}
        - apt: {name: no-such-package, state: absent}
        - systemd_service: {name: ssh, state: started, enabled: true}
        - service: {name: ssh, state: started}
        - pip: {name: done, executable: /srv/pip}
        - file: {path: /srv/looked, state: touch}
