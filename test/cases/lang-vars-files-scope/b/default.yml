default_file: b
