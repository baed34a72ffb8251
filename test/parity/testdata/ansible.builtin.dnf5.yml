# Most of its cases are those of dnf.
- name: a pattern with update_only
  hosts: [dnf5]
  setup: only ink-1.0 quill-1.0
  args: {name: "qui*", state: latest, update_only: true, auto_install_module_deps: false}
  state: rpm -qa | sort
  unordered: [results]
  idle: true
