cached_file: a
