- name: install
  system: true
  setup: update-alternatives --remove-all tool || true
  args: {name: tool, link: /usr/bin/tool, path: /bin/true, subcommands: [{name: tool2, link: /usr/bin/tool2, path: /bin/ls}]}
  state: &show update-alternatives --query tool || true
- name: select
  system: true
  setup: &two |
    update-alternatives --remove-all tool || true
    update-alternatives --install /usr/bin/tool tool /bin/true 10 --slave /usr/bin/tool2 tool2 /bin/ls
    update-alternatives --install /usr/bin/tool tool /bin/false 20
  args: {name: tool, path: /bin/true}
  state: *show
- {name: priority, system: true, setup: *two, args: {name: tool, path: /bin/true, priority: 30, state: auto}, state: *show}
- {name: remove, system: true, setup: *two, args: {name: tool, path: /bin/false, state: absent}, state: *show}
- {name: no such path, system: true, setup: *two, args: {name: tool, path: /bin/nonsense}}
# Red Hat's tool does not show the links, so Ansible's diff lacks them.
- &redhat
  name: install on Red Hat
  hosts: [rpm]
  setup: |
    ln -sf @DATA@/../alternatives /usr/bin/update-alternatives
    rm -rf /var/lib/alternatives /etc/alternatives/tool* /usr/bin/tool /usr/bin/tool2; mkdir /var/lib/alternatives
    update-alternatives --install /usr/bin/tool tool /bin/true 10 --family one --slave /usr/bin/tool2 tool2 /bin/ls
    update-alternatives --install /usr/bin/tool tool /bin/false 20 --family two
  args: {name: tool, link: /usr/bin/tool, path: /bin/cat, family: three, subcommands: [{name: tool2, link: /usr/bin/tool2, path: /bin/echo}]}
  state: update-alternatives --display tool
  ignore: [link]
- {<<: *redhat, name: select on Red Hat, args: {name: tool, path: /bin/true}, idle: true}
- {<<: *redhat, name: select a family, args: {name: tool, family: one}}
- {<<: *redhat, name: priority on Red Hat, args: {name: tool, link: /usr/bin/tool, path: /bin/false, priority: 5, state: auto}, restless: true}
- {<<: *redhat, name: a link that Red Hat cannot move, args: {name: tool, path: /bin/true, state: present, slaves: [{name: tool2, link: /usr/bin/other, path: /bin/ls}]}}
- {<<: *redhat, name: remove on Red Hat, args: {name: tool, path: /bin/false, state: absent}}
- name: select on SUSE
  hosts: [zypper]
  setup: |
    [ -d /var/lib/alternatives ] || mv /var/lib/dpkg/alternatives /var/lib/
    printf '#!/bin/sh\nexec /usr/bin/update-alternatives --admindir /var/lib/alternatives "$@"\n' >/usr/local/bin/update-alternatives
    chmod +x /usr/local/bin/update-alternatives; hash -r
    update-alternatives --remove-all tool || true
    update-alternatives --install /usr/bin/tool tool /bin/true 10
    update-alternatives --install /usr/bin/tool tool /bin/false 20
  args: {name: tool, path: /bin/true}
  state: *show
  idle: true
