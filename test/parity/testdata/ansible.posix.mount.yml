- {name: list, setup: &table printf '# c\n/dev/a /my\\040disk ext4 defaults 0 0\n' >t, args: {path: /b, src: /dev/b, fstype: xfs, boot: false, state: present, fstab: "@DIR@/t"}, ignore: &noise [warnings]}
- {name: change, setup: *table, args: {path: /my disk, src: /dev/a, fstype: ext4, opts: ro, passno: 2, backup: true, state: present, fstab: "@DIR@/t"}, ignore: *noise}
- {name: unlist, setup: *table, args: {path: /my disk, state: absent_from_fstab, fstab: "@DIR@/t"}, ignore: *noise}
- name: mount
  system: true
  setup: &clean umount /mnt/m || true; rm -rf /mnt/m; touch t
  args: {path: /mnt/m, src: tmpfs, fstype: tmpfs, opts: size=1m, state: mounted, fstab: "@DIR@/t"}
  state: &show grep /mnt/m /proc/mounts || true; ls /mnt
  ignore: *noise
- {name: ephemeral, system: true, setup: *clean, args: {path: /mnt/m, src: /srv, fstype: none, opts: bind, state: ephemeral}, state: *show, ignore: *noise, restless: true}
- {name: refused, system: true, setup: *clean, args: {path: /mnt/m, src: x, fstype: nonsense, state: mounted, fstab: "@DIR@/t"}, state: *show, ignore: *noise}
- name: remove
  system: true
  setup: echo 'tmpfs /mnt/m tmpfs defaults 0 0' >t; mkdir -p /mnt/m; mountpoint -q /mnt/m || mount -T t /mnt/m
  args: {path: /mnt/m, state: absent, fstab: "@DIR@/t"}
  state: *show
  ignore: *noise
