- hosts: all
  become: true
  gather_facts: false
  tasks:
    - apt: {deb: /srv/slow.deb, policy_rc_d: 101}
      timeout: "{{ limit | default(0) }}"
      tags: apt
    - shell: dpkg -i /srv/slow.deb
      tags: shell
    - raw: dpkg -i /srv/slow.deb
      tags: raw
    - file: {path: /srv/after, state: touch}
      tags: always
