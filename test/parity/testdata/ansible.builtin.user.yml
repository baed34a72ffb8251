- name: add
  system: true
  setup: &none userdel -r ann 2>/dev/null || true; cp /etc/shadow /etc/shadow-
  args: {name: ann, uid: 3000, groups: [adm, 50], comment: Ann, shell: /bin/bash, password: &hash $1$salt$abcdefghijklmnopqrstuv,
         expires: 2000000000, password_expire_max: 90, umask: "077"}
  state: &show grep -w ann /etc/passwd /etc/shadow /etc/shadow- /etc/group || true; find /home/ann -printf '%p %m %u\n' 2>/dev/null | sort
- {name: system, system: true, setup: *none, args: {name: ann, system: true, create_home: false, group: staff}, state: *show}
- {name: deep home, system: true, setup: *none, args: {name: ann, home: "@DIR@/a/b"}, state: *show}
- {name: locked at birth, system: true, setup: *none, args: {name: ann, password: plain, password_lock: true}, state: *show}
- {name: empty password, system: true, setup: *none, args: {name: ann, password: ""}, state: *show}
- {name: no such group, system: true, setup: *none, args: {name: ann, groups: nonsense}, state: *show}
- name: change
  system: true
  setup: &ann userdel -r ann 2>/dev/null || true; useradd -m -u 3000 -G adm -e 2040-01-01 -p old ann
  args: {name: ann, uid: 3001, groups: staff, comment: New, password: *hash, expires: -1, password_expire_warn: 3}
  state: *show
- {name: append, system: true, setup: *ann, args: {name: ann, groups: "staff,adm", append: true}, state: *show}
- {name: leave all groups, system: true, setup: *ann, args: {name: ann, groups: ""}, state: *show}
- {name: lock, system: true, setup: *ann, args: {name: ann, password_lock: true, password: *hash, update_password: on_create}, state: *show}
- {name: move, system: true, setup: *ann, args: {name: ann, home: "@DIR@/new", move_home: true}, state: *show}
- {name: lost home, system: true, setup: userdel -r ann 2>/dev/null || true; useradd -M ann, args: {name: ann}, state: *show}
- name: no shadow entry
  system: true
  setup: userdel -r ann 2>/dev/null || true; echo ann::3000:50::/home/ann:/bin/sh >>/etc/passwd; cp /etc/shadow /etc/shadow-
  args: {name: ann, expires: -1}
  state: *show
- name: key
  in_turn: true
  system: true
  setup: *ann
  args: {name: ann, generate_ssh_key: true, ssh_key_type: ed25519, ssh_key_comment: c}
  ignore: [ssh_fingerprint, ssh_public_key]
  state: *show
- {name: remove, system: true, setup: *ann, args: {name: ann, state: absent, remove: true}, state: *show}
