by_inventory: b
