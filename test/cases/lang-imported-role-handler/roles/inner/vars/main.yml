origin: role
