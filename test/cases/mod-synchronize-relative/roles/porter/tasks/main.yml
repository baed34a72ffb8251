- file: {path: copied, state: directory}
- ansible.posix.synchronize: {src: "{{ item }}", dest: copied/role/, rsync_opts: [--relative]}
  loop: [crate/./box/bag.txt, cellar/./rack/jar.txt]
