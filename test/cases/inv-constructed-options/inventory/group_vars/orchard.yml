from_file: orchard
