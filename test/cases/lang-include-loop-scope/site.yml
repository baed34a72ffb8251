# What a for loop includes or imports sees `loop` only if the loop's own body names it.
- hosts: all
  gather_facts: false
  tasks:
    - template: {src: beds.j2, dest: out/beds, trim_blocks: false}
