stage_file: b
