- {name: new file, setup: echo a >s; chmod 700 s; touch -d 2001-01-01 s, args: {src: "@DIR@/s", dest: "@DIR@/d", remote_src: true}}
- {name: over a file, setup: echo a >s; echo b >d; chmod 600 d, args: {src: "@DIR@/s", dest: "@DIR@/d", remote_src: true, backup: true}}
- {name: not forced, setup: echo a >s; echo b >d, args: {src: "@DIR@/s", dest: "@DIR@/d", remote_src: true, force: false}}
- {name: into new directories, setup: echo a >s; chmod 640 s,
   args: {src: "@DIR@/s", dest: "@DIR@/x/y/", remote_src: true, directory_mode: "0700", mode: preserve}}
- {name: missing directory, setup: echo a >s, args: {src: "@DIR@/s", dest: "@DIR@/x/d", remote_src: true}}
- {name: through a link, setup: echo a >s; echo b >t; ln -s t d, args: {src: "@DIR@/s", dest: "@DIR@/d", remote_src: true, follow: true}}
- {name: over a link, setup: echo a >s; echo b >t; ln -s t d, args: {src: "@DIR@/s", dest: "@DIR@/d", remote_src: true}}
- {name: refused, setup: echo a >s, args: {src: "@DIR@/s", dest: "@DIR@/d", remote_src: true, validate: "grep -q b %s"}}
- {name: wrong checksum, setup: echo a >s, args: {src: "@DIR@/s", dest: "@DIR@/d", remote_src: true, checksum: abc}}
- {name: missing source, args: {src: "@DIR@/s", dest: "@DIR@/d", remote_src: true}}
- {name: directory, setup: &tree mkdir -p s/a s/e; echo a >s/a/f; chmod 700 s/a/f; ln -s a/f s/l, ignore: [dest],
   args: {src: "@DIR@/s", dest: "@DIR@/d", remote_src: true}}
- {name: directory content, root: true, setup: mkdir -p s/a d/a; echo a >s/a/f; echo bb >d/a/f; touch d/x,
   args: {src: "@DIR@/s/", dest: "@DIR@/d", remote_src: true, owner: daemon, mode: "0700"}}
- {name: directory with links followed, setup: *tree, args: {src: "@DIR@/s", dest: "@DIR@/d/", remote_src: true, local_follow: true},
   ignore: [msg, dest, md5sum, checksum]}
- {name: refused with a backup, setup: echo a >s; echo b >d, restless: true,
   args: {src: "@DIR@/s", dest: "@DIR@/d", remote_src: true, backup: true, validate: false %s}}
- name: metadata of a new tree
  root: true
  setup: mkdir -p s/sub d; echo a >s/sub/f; setfacl -m u:bin:r s/sub/f; setfacl -d -m u:sys:r s/sub; setfattr -n user.note -v a s/sub s/sub/f
  args: {src: "@DIR@/s", dest: "@DIR@/d/", remote_src: true}
- {name: label through a linked folder, hosts: [selinux], helper: selabel_lookup,
   setup: mkdir d; ln -s d via; echo a >f, args: {src: "@DIR@/f", dest: "@DIR@/via/f.repo", remote_src: true}}
