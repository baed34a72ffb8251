role_file: a
