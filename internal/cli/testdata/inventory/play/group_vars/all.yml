{level: play, base: 2}
