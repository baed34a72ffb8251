- name: top level
  setup: &tree mkdir -p a/b .h; echo one >x.log; printf 'two\nthree\n' >a/y.log; touch .h/z.log a/b/w.txt; ln -s a l; touch -d 2001-01-01 a/y.log; chmod 600 x.log
  args: {paths: "@DIR@"}
- {name: patterns, setup: *tree, args: {paths: "@DIR@", recurse: true, patterns: "*.log,*.txt", excludes: "x*", get_checksum: true}}
- {name: regex, setup: *tree, args: {paths: "@DIR@", recurse: true, use_regex: true, patterns: ['[xw]\.'], follow: true}}
- {name: any with depth, setup: *tree, args: {paths: "@DIR@/", recurse: true, depth: 2, file_type: any, hidden: true}}
- {name: links, setup: *tree, args: {paths: "@DIR@", file_type: link}}
- {name: contains, setup: *tree, args: {paths: "@DIR@", recurse: true, contains: "thr.*e$"}}
- {name: whole file, setup: *tree, args: {paths: "@DIR@", recurse: true, contains: 'o\nt', read_whole_file: true}}
- {name: age and size, setup: *tree, args: {paths: "@DIR@", recurse: true, age: 2w, size: -1k}}
- {name: mode, setup: *tree, args: {paths: "@DIR@", recurse: true, mode: "o=r", exact_mode: false}}
- {name: limit, setup: *tree, args: {paths: "@DIR@", recurse: true, limit: 1}}
- {name: missing, args: {paths: "@DIR@/nowhere"}}
- {name: bad age, args: {paths: "@DIR@", age: old}}
