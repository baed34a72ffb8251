plugin: ansible.builtin.constructed
compose:
  threads: cpus * 2
  label: dc ~ '-' ~ inventory_hostname
groups:
  big-hosts: threads > 4
  cached: "'cache' in group_names"
keyed_groups:
  - {key: tags, prefix: tag, trailing_separator: false}
  - {key: roles, prefix: role, default_value: none, parent_group: "{{ dc }}_roles"}
  - {key: dc, separator: ""}
