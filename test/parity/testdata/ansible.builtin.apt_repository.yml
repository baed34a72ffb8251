- name: add
  system: true
  setup: &none rm -f /etc/apt/sources.list.d/*
  args: {repo: "deb [trusted=yes]  file:/srv/none ./", update_cache: false, mode: "0600"}
  state: &show find /etc/apt/sources.list.d -type f -printf '%p %m\n' -exec cat {} \;
- {name: enable, system: true, setup: "rm -f /etc/apt/sources.list.d/*; echo '#deb file:/x ./ #c' >/etc/apt/sources.list.d/x.list",
   args: {repo: "deb file:/x ./", update_cache: false}, state: *show, ignore: [diff]}
- {name: invalid, system: true, setup: *none, args: {repo: nonsense here}}
- {name: remove, system: true, setup: "echo 'deb file:/x ./' >/etc/apt/sources.list.d/x.list", args: {repo: "deb file:/x ./", state: absent}, state: *show}
