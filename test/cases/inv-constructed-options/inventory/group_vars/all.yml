from_file: all
