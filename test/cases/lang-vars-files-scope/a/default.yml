default_file: a
