{level: all, base: 1}
