role_file: b
