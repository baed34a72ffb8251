- hosts: h1:h2
  tasks:
    - probe:
