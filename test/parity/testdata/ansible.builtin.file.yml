- {name: nested directories, args: {path: "@DIR@/a/b/c", state: directory, mode: "0750"}}
- {name: trailing slash, args: {path: "@DIR@/a/", state: directory, mode: 0700}}
- {name: directory over a file, setup: touch a, args: {path: "@DIR@/a", state: directory}}
- {name: directory through a link, setup: mkdir d; ln -s d l, args: {path: "@DIR@/l", state: directory, mode: "0700"}}
- {name: recurse, setup: mkdir -p a/b o; touch a/b/f o/g; ln -s ../o a/l, ignore: [diff], unpredicted: true,
   args: {path: "@DIR@/a", recurse: true, mode: "u=rwX,go="}}
- {name: recurse without following, root: true, setup: mkdir -p a o; touch a/f; ln -s ../o a/l,
   args: {path: "@DIR@/a", recurse: true, follow: false, owner: "1", group: daemon}}
- {name: recurse on a file, setup: touch a, args: {path: "@DIR@/a", recurse: true}}
- {name: missing file, args: {path: "@DIR@/a", mode: "0600"}}
- {name: symbolic mode, setup: touch a; chmod 751 a, args: {path: "@DIR@/a", mode: "u+s,g=u-w,o-x+t"}}
- {name: mode under the umask, setup: touch a; chmod 0 a, args: {path: "@DIR@/a", mode: "=rw,+X"}}
- {name: decimal mode, setup: touch a, args: {path: "@DIR@/a", mode: 644}}
- {name: bad mode, setup: touch a, args: {path: "@DIR@/a", mode: "u=q"}}
- {name: owner keeps setuid, root: true, setup: touch a; chmod 4755 a, ignore: [diff], args: {path: "@DIR@/a", owner: daemon, mode: "4755"}}
- {name: unknown owner, setup: touch a, args: {path: "@DIR@/a", owner: nobody-at-all}}
- {name: unknown group, setup: touch a, args: {path: "@DIR@/a", group: "nobody-at-all"}}
- {name: touch, restless: true, args: {path: "@DIR@/a", state: touch, mode: "0600"}}
- {name: touch and preserve, setup: touch -d 2001-01-01 a,
   args: {path: "@DIR@/a", state: touch, access_time: preserve, modification_time: preserve}}
- {name: set a time, setup: touch a, args: {path: "@DIR@/a", modification_time: "201102030405.06"}}
- {name: time format, setup: touch a, args: {path: "@DIR@/a", modification_time: "2011-2-3 4:05", modification_time_format: "%Y-%m-%d %H:%M"}}
- {name: bad time, setup: touch a, args: {path: "@DIR@/a", modification_time: soon}}
- {name: remove a tree, setup: mkdir -p a/b; touch a/b/f, args: {path: "@DIR@/a", state: absent}}
- {name: remove a broken link, setup: ln -s nowhere a, args: {path: "@DIR@/a", state: absent}}
- {name: link, setup: touch t, args: {path: "@DIR@/l", src: t, state: link, mode: "0600"}}
- {name: link elsewhere, setup: touch t u; ln -s u l, args: {path: "@DIR@/l", src: t, state: link}}
- {name: link to nothing, args: {path: "@DIR@/l", src: t, state: link}}
- {name: forced link to nothing, args: {path: "@DIR@/l", src: t, state: link, force: true}}
- {name: link over a file, setup: touch t l, args: {path: "@DIR@/l", src: t, state: link}}
- {name: forced link over a directory, setup: touch t; mkdir l, args: {path: "@DIR@/l", src: t, state: link, force: true}}
- {name: link over a full directory, setup: touch t; mkdir -p l/x, args: {path: "@DIR@/l", src: t, state: link, force: true}}
- {name: owner of a link, root: true, setup: touch t; ln -s t l, args: {path: "@DIR@/l", owner: daemon, follow: false}}
- {name: hard link, setup: touch t, args: {path: "@DIR@/l", src: "@DIR@/t", state: hard}}
- {name: hard link over a file, setup: touch t l, args: {path: "@DIR@/l", src: "@DIR@/t", state: hard}}
- {name: forced hard link, setup: touch t l, args: {path: "@DIR@/l", src: "@DIR@/t", state: hard, force: true}}
- {name: hard link into a directory, setup: touch t; mkdir d, args: {path: "@DIR@/d", src: "@DIR@/t", state: hard}}
- {name: src without a link, setup: touch t, args: {path: "@DIR@/l", src: "@DIR@/t", state: file}}
- {name: label on a special file system, hosts: [selinux], setup: touch /mnt/special/f, args: {path: /mnt/special/f, setype: asked_t}}
- {name: label of a tree, hosts: [selinux], setup: mkdir -p d/sub; touch d/sub/f, args: {path: "@DIR@/d", state: directory, recurse: true, seuser: asked_u, serole: asked_r}}
- {name: default label of a folder named like a file, hosts: [selinux], helper: selabel_lookup,
   setup: mkdir -p d/f.repo, args: {path: "@DIR@/d/f.repo", setype: _default}}
- {name: no default label, hosts: [selinux], helper: selabel_lookup,
   setup: "mkdir d; touch d/none; setfattr -n security.selinux -v u:r:t:s0 d/none", args: {path: "@DIR@/d/none", setype: _default}}
