stage_file: a
