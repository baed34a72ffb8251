hostvars_file: a
