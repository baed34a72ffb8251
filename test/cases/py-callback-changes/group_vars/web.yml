tier: web
users: []
