- hosts: h1
  gather_facts: false
  become: true
  tasks:
    - rpm_key: {key: "http://10.213.0.1:8000/key.asc"}
      tags: import
    - rpm_key: {key: 1187D1E7, state: absent}
      tags: [never, remove]
