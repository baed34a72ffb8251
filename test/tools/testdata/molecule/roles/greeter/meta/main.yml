---
galaxy_info:
  namespace: example
  role_name: greeter
  author: example
  description: Writes a greeting
  license: Apache-2.0
  min_ansible_version: "2.15"
