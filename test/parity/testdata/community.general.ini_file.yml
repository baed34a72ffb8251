- name: change
  setup: &file "printf 'top=1\\n[a]\\nx=1\\nx = 2\\n; y = 3\\nflag\\n\\n# end\\n[b]\\nk=v\\n[b]\\nk=w\\n' >f"
  args: {path: "@DIR@/f", section: a, option: x, value: "9", backup: true}
- {name: uncomment, setup: *file, args: {path: "@DIR@/f", section: a, option: "y", value: "3"}}
- {name: leave the comment, setup: *file, args: {path: "@DIR@/f", section: a, option: "y", value: "3", modify_inactive_option: false}}
- {name: values, setup: *file, args: {path: "@DIR@/f", section: a, option: x, values: ["2", "5", "6"], no_extra_spaces: true}}
- {name: not exclusive, setup: *file, args: {path: "@DIR@/f", section: a, option: x, values: ["1", "5"], exclusive: false, ignore_spaces: true}}
- {name: no value, setup: *file, args: {path: "@DIR@/f", section: a, option: other, allow_no_value: true}}
- {name: no section, setup: *file, args: {path: "@DIR@/f", option: new, value: "1"}}
- {name: new section, setup: *file, args: {path: "@DIR@/f", section: c, option: k, value: v}}
- {name: chosen section, setup: *file, args: {path: "@DIR@/f", section: b, section_has_values: [{option: k, value: w}], option: "n", value: "1"}}
- {name: no section fits, setup: *file, args: {path: "@DIR@/f", section: b, section_has_values: [{option: k, value: z}], option: "n", value: "1"}}
- {name: remove a value, setup: *file, args: {path: "@DIR@/f", section: a, option: x, value: "1", state: absent, exclusive: false}}
- {name: remove a section, setup: *file, args: {path: "@DIR@/f", section: a, state: absent}}
- {name: create, args: {path: "@DIR@/d/f", section: a, option: k, value: v, mode: "0600"}}
- {name: create with no section, args: {path: "@DIR@/f", option: k, value: v}}
- {name: missing value, args: {path: "@DIR@/f", section: a, option: k}}
