# Each is a case without a module. Its args are added to a writer's.
- name: over a file with lists and flags
  setup: &listed |
    mkdir src d; echo new >src/f.repo; tar -C src --mtime=2001-01-01 -cf archive f.repo; setfacl -m u:bin:r src/f.repo; setfattr -n user.from -v src src/f.repo
    echo '# old' >d/f.repo; chown daemon:daemon d/f.repo; chmod 640 d/f.repo; setfacl -m u:sys:rw d/f.repo; setfattr -n user.note -v old d/f.repo; chattr +d d/f.repo
  args: {}
- {name: with a backup, setup: *listed, args: {backup: true}}
- {name: with flags, helper: chattr, setup: *listed, args: {attributes: Ae}}
- name: new under a default list
  setup: mkdir src d; echo new >src/f.repo; tar -C src --mtime=2001-01-01 -cf archive f.repo; chgrp daemon d; chmod g+s d; setfacl -d -m u:sys:rwx d
  args: {}
- name: old under a default list
  setup: mkdir src d; echo new >src/f.repo; tar -C src --mtime=2001-01-01 -cf archive f.repo; echo '# old' >d/f.repo; setfacl -d -m u:sys:rwx d
  args: {}
- name: over a link
  setup: |
    mkdir src d; echo new >src/f.repo; tar -C src --mtime=2001-01-01 -cf archive f.repo; chmod 640 src/f.repo
    echo '# old' >private; chown daemon private; chmod 600 private; setfattr -n user.note -v old private; ln -s ../private d/f.repo
  args: {}

- name: over a label
  hosts: &selinux [selinux]
  helper: selabel_lookup
  setup: &labelled |
    mkdir src d; echo new >src/f.repo; tar -C src --mtime=2001-01-01 -cf archive f.repo; setfattr -n security.selinux -v 'src_u:object_r:src_t:s0' src/f.repo
    echo '# old' >d/f.repo; setfattr -n security.selinux -v 'old_u:object_r:old_t:s0:c1,c2' d/f.repo
  args: {}
- {name: with a backup of a label, hosts: *selinux, helper: selabel_lookup, setup: *labelled, args: {backup: true}}
- {name: with default parts, hosts: *selinux, helper: selabel_lookup, setup: *labelled, args: {setype: _default, selevel: _default}}
- name: new under a policy
  hosts: *selinux
  helper: selabel_lookup
  setup: &new mkdir src d; echo new >src/f.repo; tar -C src --mtime=2001-01-01 -cf archive f.repo; setfattr -n security.selinux -v 'src_u:object_r:src_t:s0' src/f.repo
  args: {}
- {name: new with a type, hosts: *selinux, helper: selabel_lookup, setup: *new, args: {setype: asked_t}}
