inventory_file: b
