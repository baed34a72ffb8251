roles:
  - {name: demo, src: http://127.0.0.1:18766/role.tar.gz}
collections:
  - {name: http://127.0.0.1:18766/demo-kit-1.0.0.tar.gz, type: url}
