hostvars_file: b
