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
