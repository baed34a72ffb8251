second_file: a
