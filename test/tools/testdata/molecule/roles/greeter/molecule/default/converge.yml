---
- name: Converge
  hosts: all
  vars: {greeter_text: hello from molecule}
  roles: [example.greeter]
