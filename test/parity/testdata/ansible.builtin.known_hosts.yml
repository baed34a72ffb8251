- {name: add, args: {path: "@DIR@/f", name: a.test, key: &key a.test ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl}}
- {name: replace, setup: &old "echo 'a.test,b.test ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJm' >f",
   args: {path: "@DIR@/f", name: A.test, key: *key}}
- {name: remove, setup: *old, args: {path: "@DIR@/f", name: a.test, key: *key, state: absent}}
- {name: another host's key, args: {path: "@DIR@/f", name: c.test, key: *key}}
- {name: no key, args: {path: "@DIR@/f", name: c.test}}
- {name: forget a host, setup: *old, args: {path: "@DIR@/f", name: a.test, state: absent}, ignore: [diff]}
