plugin: dock
boats: [ferry]
