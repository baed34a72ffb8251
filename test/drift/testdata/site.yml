- hosts: all
  gather_facts: false
  ignore_errors: "{{ go_on | default(true) | bool }}"
  tasks:
    - {name: package, apt: {name: shop-server, update_cache: true}, tags: package}
    - {name: service, systemd: {name: shopd, state: started}}
    - {name: settings, lineinfile: {path: /etc/shop/main.conf, line: port=80}}
    - name: unit
      copy: {content: "[Service]\nExecStart=/bin/sleep infinity\n", dest: /etc/systemd/system/worker@.service}
    - {name: unitService, service: {name: worker@1, state: started}}
    - {name: group, group: {name: sellers}}
    - {name: member, user: {name: deploy, groups: sellers, append: true}}
    - {name: user, user: {name: clerk}}
    - {name: owner, file: {path: /srv/repo/Packages, owner: clerk}}
    - name: key
      ansible.posix.authorized_key: {user: clerk, key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl}
    - {name: become, ping: , become_user: clerk}
    - {name: profile, lineinfile: {path: ~clerk/.profile, line: umask 077}}
    - {name: oldUser, user: {name: deploy, comment: Deploys}}
    - tags: broken
      block:
        - {name: noService, systemd: {name: shop-typo, state: started}}
        - {name: noPackage, apt: {name: absent}}
        - {name: noUser, file: {path: /srv/repo, owner: clerks}}
        - {name: noFile, lineinfile: {path: /etc/other/main.conf, line: a}}
        - {name: noFileAtHome, lineinfile: {path: /home/clerk/notes, line: a}}
        - {name: noFileOfOldUser, lineinfile: {path: /home/deploy/.absent, line: a}}
