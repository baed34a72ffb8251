inventory_file: a
