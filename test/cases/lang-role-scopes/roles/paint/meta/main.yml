dependencies: [{role: primer, depth: 2}]
