level: a
