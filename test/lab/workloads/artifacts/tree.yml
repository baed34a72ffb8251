- hosts: h1
  gather_facts: false
  tasks:
    - name: Copy a tree of small files
      copy:
        src: "{{ scratch }}/tree"
        dest: /var/tmp/
