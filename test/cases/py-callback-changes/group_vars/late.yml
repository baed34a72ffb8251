from_file: late
