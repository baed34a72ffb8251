# A relative path is tidied, and so loses the /./ of rsync --relative and a final dot, unless it is in the nearest files folder.
- hosts: all
  gather_facts: false
  roles: [porter]
  tasks:
    - ansible.posix.synchronize: {src: "{{ item.0 }}", dest: "copied/{{ index }}/", rsync_opts: "{{ item.1 }}"}
      loop_control: {index_var: index}
      loop:
        - [stock/./shelf/tin.txt, [--relative]]
        - ["{{ playbook_dir }}/stock/./shelf/tin.txt", [--relative]]
        - [cellar/./rack/jar.txt, [--relative]]
        - [stock/., []]
        - [stock/./, []]
        - [cellar/., []]
        - [stock/shelf/../shelf//, []]
        - [stock/shelf/*.txt, []]
      ignore_errors: true
    - shell: find copied -type f | sed "s|$PWD|/PLAYBOOK|" | sort > out/places
