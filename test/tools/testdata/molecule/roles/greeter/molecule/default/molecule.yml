---
dependency: {name: galaxy, enabled: false}
driver: {name: default, options: {managed: false}}
platforms: [{name: h1}]
provisioner:
  name: ansible
  inventory: {links: {hosts: "${LAB_INVENTORY}"}}
scenario:
  test_sequence: [syntax, converge, idempotence, verify]
