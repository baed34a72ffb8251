- {name: all, system: true, args: {}}
- {name: every manager, system: true, args: {strategy: all}}
- name: rpm, with an epoch, a key and two architectures
  hosts: [rpm, rpm8, dnf5]
  setup: only ruler-3.0 ink-1.0; rpm -i --nosignature /srv/rpm/main/stamp-*; rpm --import @DATA@/keys/first.asc
  args: {manager: [dnf]}
  unordered: [ansible_facts.packages.stamp] # Berkeley DB has no order
