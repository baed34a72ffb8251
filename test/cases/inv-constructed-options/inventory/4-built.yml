plugin: constructed
use_vars_plugins: true
leading_separator: false
compose:
  c_with_files: from_file
  c_no_extra: extra
keyed_groups:
  - {key: "{'k': 'v'}"}
