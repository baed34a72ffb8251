extra_file: b
