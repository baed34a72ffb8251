all:
  children:
    below: {hosts: {fig: }}
beside:
  hosts: {quince: }
