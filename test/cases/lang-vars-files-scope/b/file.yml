file_file: b
