web: {hosts: {w3: }}
