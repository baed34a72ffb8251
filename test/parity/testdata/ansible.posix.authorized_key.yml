- {name: new file, root: true, args: {user: daemon, path: "@DIR@/s/keys", key: "ssh-rsa AAAA one\nssh-ed25519 BBBB"}}
- name: new options
  root: true
  setup: &keys printf '# note\nssh-rsa AAAA one\nno-pty,command="a b" ssh-ed25519 BBBB two\n' >keys
  args: {user: root, path: "@DIR@/keys", manage_dir: false, key: ssh-rsa AAAA, key_options: 'from="a,b"', comment: new}
- {name: exclusive, root: true, setup: *keys, args: {user: root, path: "@DIR@/keys", key: ssh-rsa AAAA one, exclusive: true}}
- {name: remove, root: true, setup: *keys, args: {user: root, path: "@DIR@/keys", key: ssh-rsa AAAA, state: absent}}
- {name: from a URL, acts: true, root: true, setup: echo ssh-rsa CCCC >k, args: {user: root, path: "@DIR@/keys", key: "@URL@/k"}}
- {name: invalid, args: {user: root, path: "@DIR@/keys", key: nonsense}}
- {name: unknown user, args: {user: nobody-at-all, key: ssh-rsa AAAA}}
