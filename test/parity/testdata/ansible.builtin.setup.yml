- name: everything
  system: true
  args: {}
  # These move by themselves, come in no order, or describe the reference's own Python.
  ignore: [ansible_date_time, ansible_loadavg, ansible_uptime_seconds, ansible_memfree_mb, ansible_memory_mb, ansible_swapfree_mb,
           size_available, block_available, block_used, inode_available, inode_used, ansible_interfaces, ansible_mounts,
           ansible_virtualization_tech_guest, ansible_python, ansible_python_version, ansible_env]
- {name: filtered, system: true, args: {gather_subset: "!all,network", filter: [distribution*, ansible_default_ipv?]}}
- name: routes and aliases
  system: true
  setup: |
    ip address replace 10.213.200.1/16 brd + dev eth0 label eth0:1
    ip address replace 192.0.2.1/24 dev eth0
    ip route replace default via 10.213.0.1
  args: {gather_subset: "!all,!min,network", filter: ["*eth0*", "*ipv*", "*reachable*"]}
- {name: bad subset, args: {gather_subset: nonsense}}
- name: local
  setup: printf '[a]\nB = 1\n' >i.fact; echo '[1]' >j.fact; echo x >bad.fact; printf '#!/bin/sh\necho no >&2; exit 2' >s.fact; chmod +x s.fact
  args: {gather_subset: "!all,!min,local", fact_path: "@DIR@"}
- {name: selinux, hosts: [selinux], args: {gather_subset: ["!all", "!min", selinux]}}
