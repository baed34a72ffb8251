extra_file: a
