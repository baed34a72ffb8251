# The handler of a role that an included role imports does not get the include's variables, although its tasks do.
- hosts: all
  gather_facts: false
  tasks:
    - {include_role: {name: outer}, vars: {origin: include}}
