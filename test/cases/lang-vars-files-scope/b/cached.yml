cached_file: b
