first_file: a
