plugin: constructed
use_extra_vars: true
compose:
  c_season: season
  c_groups: group_names
  c_file: from_file
  c_number: 60
  c_flag: true
  c_list: [1, 2]
  c_dict: {a: 1}
  c_null:
  c_sum: 1 + 1
  c_braces: "{{ inventory_hostname }}"
  c_sibling: c_sum
  c_lookup: lookup('vars', 'inventory_hostname')
  c_extra: extra
  c_none: none
groups:
  always: true
  never: false
  by_number: 1
  by_text: inventory_hostname
  in_braces: "{{ inventory_hostname == 'pear' }}"
  sees_extra: extra is defined
  sees_composed: c_extra is defined
  2nd-name: inventory_hostname == 'fig'
keyed_groups:
  - {key: season, prefix: season}
  - {prefix: keyless}
  - {key: "{{ inventory_hostname }}", prefix: braces}
  - {key: "''", prefix: nulls, default_value: null, trailing_separator: false}
  - {key: "''", prefix: blank, default_value: ''}
  - {key: none, prefix: none, default_value: d}
  - {key: "['a', '', none]", prefix: list, default_value: d}
  - {key: "{'a': '', 'b': none, 'c': 0}", prefix: dict, trailing_separator: false}
  - {key: "{'a': ''}", prefix: word, trailing_separator: 'false'}
  - {key: "'x'", prefix: null, separator: null}
  - {key: "'x'", prefix: 7, separator: ''}
  - {key: "'y'", parent_group: "of_{{ extra }}"}
  - {key: "'z'", parent_group: "of_{{ absent }}"}
  - {key: "[]", prefix: empty, default_value: d}
  - {key: "false", prefix: falsy, default_value: d}
